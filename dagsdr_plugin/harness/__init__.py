"""The harness: the paper's Methods A to D on identical data."""

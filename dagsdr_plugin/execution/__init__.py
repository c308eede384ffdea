"""The order of a search's tests, and the workers that run them."""

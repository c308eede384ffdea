"""The searches. Each is a function from a ``Problem`` to what it has ``Found``."""

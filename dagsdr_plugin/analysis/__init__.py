"""The calls that take a user's table from end to end."""

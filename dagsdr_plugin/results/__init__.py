"""A learned graph, its pictures and its files."""

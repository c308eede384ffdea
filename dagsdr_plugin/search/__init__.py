"""DAG-PC: from a table to a graph."""

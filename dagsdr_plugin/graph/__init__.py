"""Graphs with marks, the rules that orient them, and background knowledge."""

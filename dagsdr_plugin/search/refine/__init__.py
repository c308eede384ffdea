"""Refinement: a climb over DAGs, scored by a model of each variable's noise."""

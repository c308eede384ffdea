"""A column's basis, and the fitting and selection of terms.

Every matrix of features has one row per function and one column per observation.
"""

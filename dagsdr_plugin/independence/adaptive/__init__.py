"""The default procedure: GSIR with a data-chosen dimension, then the normalised CCCO.

Every feature matrix here has one row per function and one column per observation.
"""

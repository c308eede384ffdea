"""The default search: causal orders on a nonlinear score, with the last word to the test."""

from .search import order_search, refine

__all__ = ["order_search", "refine"]

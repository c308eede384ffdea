"""The search that allows for hidden common causes, and returns a PAG."""

from .search import hidden_search

__all__ = ["hidden_search"]

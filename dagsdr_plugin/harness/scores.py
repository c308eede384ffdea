"""Moved to ``graph.scores``."""

from ..graph.scores import cpdag, score, shd

__all__ = ["cpdag", "score", "shd"]

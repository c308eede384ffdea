"""Adapters for other Python toolkits. None of them imports its host."""

from .dowhy import dowhy_test
from .gcastle import gcastle_test
from .pgmpy import pgmpy_test

__all__ = ["dowhy_test", "gcastle_test", "pgmpy_test"]

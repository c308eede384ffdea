"""Adapters for other Python toolkits. Importing this package imports no host."""

from .dowhy import dowhy_test
from .gcastle import gcastle_test
from .pgmpy import pgmpy_test
from .tigramite import tigramite_test

__all__ = ["dowhy_test", "gcastle_test", "pgmpy_test", "tigramite_test"]

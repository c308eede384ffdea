"""pcalg and kpcalg, run from Python through rpy2. R starts on the first call."""

from .algorithms import fci, kpc, pc
from .result import RGraph
from .session import MissingRError

__all__ = ["MissingRError", "RGraph", "fci", "kpc", "pc"]

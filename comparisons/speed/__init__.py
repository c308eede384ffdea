"""Benchmarks, one module an area. Run each alone on a quiet machine, on one thread."""

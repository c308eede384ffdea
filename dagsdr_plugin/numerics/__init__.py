"""Compiled algebra and kernels. Nothing here is statistical."""

"""Mains hum: found by its steady lines, followed as it drifts, and subtracted."""

from unhiss.production.hum.removal import compile_kernels, without_hum

__all__ = ["compile_kernels", "without_hum"]

"""Cracks in inspection video."""

from crack_tracking.detector import CrackDetector

__all__ = ["CrackDetector"]

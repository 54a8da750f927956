"""Made-up voyages with exact truth, for the demo, the tests and the benchmarks."""

from keelwatch.voyage.traffic import Voyage

__all__ = ["Voyage"]

"""Small ships in thermal video."""

from ir_ship_detection.detector import ShipDetector

__all__ = ["ShipDetector"]

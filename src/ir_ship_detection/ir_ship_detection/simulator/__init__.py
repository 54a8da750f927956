"""A thermal camera at sea, with exact truth. Heat is in arbitrary units in which a scene spans about 1."""

from ir_ship_detection.simulator.scene import Conditions, Scene, Shot, passage, random_scene

__all__ = ["Conditions", "Scene", "Shot", "passage", "random_scene"]

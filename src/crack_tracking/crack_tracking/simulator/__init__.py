"""Painted, rusty and welded steel, with cracks and with what only looks like them."""

from crack_tracking.simulator.scene import add_cracks, add_look_alikes, add_pieces, random_scene

__all__ = ["add_cracks", "add_look_alikes", "add_pieces", "random_scene"]

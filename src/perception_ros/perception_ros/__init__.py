"""The node base with its ports, and the camera, tracker and overlay nodes."""

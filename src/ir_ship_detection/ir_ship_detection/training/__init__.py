"""Training the ship detector. Needs the `train` extra."""

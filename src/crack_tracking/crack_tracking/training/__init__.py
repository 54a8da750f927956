"""Training of crack models. It needs the `train` extra."""

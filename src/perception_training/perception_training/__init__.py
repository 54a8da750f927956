"""Data sets, augmentation, the training loop and export. Only this layer needs torch."""

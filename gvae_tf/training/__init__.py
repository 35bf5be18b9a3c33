"""A training run: its settings, directory, device, loop and checkpoints."""

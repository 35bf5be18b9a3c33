"""The same models in PyTorch, as the baseline for speed."""

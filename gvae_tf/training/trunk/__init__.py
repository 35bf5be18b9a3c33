"""Training with a pretrained trunk: its sizes, its cached features, its stages and its head."""

"""Puts trained models where TF Serving finds them."""

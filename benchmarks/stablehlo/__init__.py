"""Carries the compiled training step to a GPU that has JAX but no TensorFlow."""

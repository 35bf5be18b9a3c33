"""Carries a run's compiled steps and its data to a GPU that has JAX but no TensorFlow."""

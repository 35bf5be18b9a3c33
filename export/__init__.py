"""Puts trained models where TF Serving finds them."""

# Before gvae_tf.config, which is then read without TensorFlow.
import launch  # noqa: F401

"""The model as a SavedModel for TF Serving, or as LiteRT files."""

from gvae_tf.serving.litert import write_litert
from gvae_tf.serving.versions import add_version

__all__ = ["add_version", "write_litert"]

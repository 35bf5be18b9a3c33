"""Every setting of a run, with its type, default, range and help.

The flags, `fit`, flags.txt and run.json all derive from these records. Nothing here imports
TensorFlow, so that a command can show its help, or refuse a slip, at once.
"""

from gvae_tf.config.run import Run
from gvae_tf.config.settings import Settings, setting

__all__ = ["Run", "Settings", "setting"]

"""Adds a numbered SavedModel to the folder that a server watches."""

import tempfile
from pathlib import Path

import tensorflow as tf

from gvae_tf.models import GroupModel
from gvae_tf.serving.signatures import signatures


def newest_version(base: Path) -> int:
    """0 if there is none."""
    return max((int(path.name) for path in base.glob("*") if path.name.isdecimal()), default=0)


def add_version(model: GroupModel, base: Path) -> Path:
    """Writes the next version under another name first, so that no server sees half of it."""
    base.mkdir(parents=True, exist_ok=True)
    # Tracking the weights alone leaves the optimiser's state out.
    root = tf.Module()
    root.weights = [weight.value for weight in model.weights]
    with tempfile.TemporaryDirectory(dir=base, prefix=".partial-") as scratch:
        staged = Path(scratch, "model")
        tf.saved_model.save(root, str(staged), signatures=signatures(model))
        return staged.rename(base / str(newest_version(base) + 1))

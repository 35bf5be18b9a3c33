"""Adds a numbered SavedModel to the folder that a server watches."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf

from gvae_tf.files import flush, plain, write_json
from gvae_tf.models import GroupModel
from gvae_tf.networks.inventory import computing_in
from gvae_tf.serving.checks import check_saved_model
from gvae_tf.serving.identifying import ServedGallery
from gvae_tf.serving.model_card import Origin, model_card
from gvae_tf.serving.signatures import signatures
from gvae_tf.serving.warm_up import write_warm_up


def newest_version(base: Path) -> int:
    """0 if there is none."""
    return max((int(path.name) for path in base.glob("*") if path.name.isdecimal()), default=0)


def add_version(
    model: GroupModel,
    base: str | os.PathLike[str],
    origin: Origin | None = None,
    gallery: ServedGallery | None = None,
) -> Path:
    """Exports `model` in float32 as the next numbered folder under `base`, and gives that folder.

    It is written and checked under another name first, so that no server sees half of it.
    """
    base = Path(base)
    base.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=plain(base), prefix=".partial-") as scratch,
        computing_in("float32", model.networks),
    ):
        staged, functions = Path(scratch, "model"), signatures(model, gallery=gallery)
        # Inputs have other names under each key, so each key needs its own warm-up.
        served = {"serving_default": functions["encoder"], **functions}
        save(model, served, staged, gallery)
        extra = staged / "assets.extra"
        write_json(
            extra / "model_card.json",
            model_card(model, functions, origin, gallery and gallery.facts),
        )
        write_warm_up(extra, served)
        check_saved_model(staged, functions)
        for path in staged.rglob("*"):
            if path.is_file():
                flush(path)
        return _publish(staged, base)


def save(
    model: GroupModel,
    functions: Mapping[str, Any],
    folder: Path,
    gallery: ServedGallery | None = None,
) -> None:
    # Tracking the weights alone leaves the optimiser's state out.
    root = tf.Module()
    root.weights = [weight.value for weight in model.weights]
    root.gallery = gallery
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    traced = {name: function.get_concrete_function() for name, function in functions.items()}
    tf.saved_model.save(root, str(folder), traced, options)


def _publish(staged: Path, base: Path) -> Path:
    while True:
        version = base / str(newest_version(base) + 1)
        try:
            return staged.rename(version)
        except OSError:
            # Unless another export has just taken the number.
            if not version.exists():
                raise

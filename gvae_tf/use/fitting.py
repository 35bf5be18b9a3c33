"""Trains the recipe on data from Python."""

import dataclasses
import os
import sys
from typing import Any

from gvae_tf.data.own.from_arrays import from_arrays
from gvae_tf.errors import UserError
from gvae_tf.models import MODELS
from gvae_tf.report.summary import summary
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.settings import Settings
from gvae_tf.training.steps import OPTIMIZERS
from gvae_tf.use.trained_model import TrainedModel
from gvae_tf.workflows.train import train

# What folder.flags comes to, less the model's own defaults.
RECIPE: dict[str, Any] = {
    "model": "contrastive_gvae",
    "networks": "conv",
    "eval_split": "test",
    "keep": "best",
    "group_size": 4,
    "batch_size": 16,
    "lookalikes": 4,
    "optimizer": "muon",
    "learning_rate": 4e-3,
    "weight_decay": 0.1,
    "adam_beta_2": 0.95,
    "schedule": "decay",
    "minutes": 3.0,
    "checkpoint_steps": 1000,
    "seed": 0,
}
CHOICES = {
    "model": tuple(MODELS),
    "optimizer": tuple(OPTIMIZERS),
    "eval_split": ("test", "validation"),
    "keep": ("last", "best"),
    "schedule": ("decay", "constant"),
    "compiler": (None, "xla", "none"),
    "precision": (None, "float32", "mixed_bfloat16"),
}


def fit(
    examples: Any, groups: Any = None, *, run_dir: str | os.PathLike[str], **options: Any
) -> TrainedModel:
    """Does what `launch.train --flagfile=folder.flags` does. Called again, it resumes.

    Args:
        examples: images `[N, H, W]` or `[N, H, W, C]`, a list of images of any sizes, or vectors
            `[N, D]`; or, without `groups`, a `tf.data.Dataset` of `(example, group)`. Pixels are
            uint8, uint16, or floats from 0 to 1.
        groups: `[N]` names or numbers, equal for the examples that belong together.
        options: flags of `launch.train`, such as `minutes=1`.
    """
    settings, run = recipe(**options), RunDirectory(os.fspath(run_dir))
    run.check_usable(settings)
    dataset = from_arrays(examples, groups, settings.image_size, settings.channels)
    if (results := train(settings, run, dataset=dataset)) is None:
        # A worker other than the chief has no run to give.
        sys.exit()
    print(summary(results))
    return TrainedModel(run.path)


def recipe(**options: Any) -> Settings:
    fields = {field.name: field.default for field in dataclasses.fields(Settings)}
    if unknown := options.keys() - (fields.keys() - {"dataset", "data_dir"}):
        raise UserError(
            f"fit has no option {min(unknown)}: the flags of launch.train are its options."
        )
    values = {**RECIPE, **({"minutes": None} if "steps" in options else {}), **options}
    for name, choices in CHOICES.items():
        if values.get(name) not in choices:
            listed = ", ".join(filter(None, choices))
            raise UserError(f"There is no {name} {values[name]!r}: choose from {listed}.")
    for name in ("image_size", "init_from"):
        values[name] = values.get(name) and str(values[name])
    example = MODELS[values["model"]]((1,))
    defaults = {
        name: None if value is dataclasses.MISSING else value for name, value in fields.items()
    }
    defaults |= {name: getattr(example, name) for name in example.OPTIONS}
    return (
        Settings(**{**defaults, **values, "dataset": "arrays"}).without_foreign_options().checked()
    )

"""Trains the recipe on data from Python."""

import os
import sys
from typing import Any

from gvae_tf.data.own.from_arrays import from_arrays
from gvae_tf.report.summary import summary
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.use.recipe import recipe
from gvae_tf.use.trained_model import TrainedModel
from gvae_tf.workflows.train import train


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

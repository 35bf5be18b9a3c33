"""Reads what a run has seen, or works it out again from the data that the run names."""

import contextlib
from pathlib import Path

from gvae_tf.config.data import OWN_DATA
from gvae_tf.data.dataset import Dataset
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.errors import UserError
from gvae_tf.pipeline.preparing import dataset_of, training_data
from gvae_tf.pipeline.splits import Splits, own_splits
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.seen import TRAINED, Seen, Use


def own_training(dataset: Dataset, run: RunDirectory) -> GroupedImages | None:
    """None unless `dataset` is the very data of the run."""
    if dataset.name != (settings := run.read_settings()).dataset:
        return None
    with contextlib.suppress(UserError):
        training = training_data(dataset, settings)
        if run.read_manifest().is_of(dataset, training):
            return training
    return None


def trained_on(run: RunDirectory) -> GroupedImages | None:
    """The user's own data that the run names, if that is still as it was."""
    with contextlib.suppress(UserError, OSError):
        if (settings := run.read_settings()).dataset in OWN_DATA:
            return own_training(dataset_of(settings), run)
    return None


def splits_of(
    run: RunDirectory,
    dataset: Dataset,
    training: GroupedImages,
    new_subjects: bool = False,
    heirs: tuple[Path, ...] = (),
) -> Splits:
    """`dataset` and `training` are the run's own. `heirs` are the runs that descend from it."""
    settings, seen = run.read_settings(), Seen.load(run.seen)
    if seen is None:
        seen = Seen()
        if settings.training.init_from:
            seen = seen_by(run.with_path(settings.training.init_from), (*heirs, run.path.resolve()))
        seen = seen.adding(Use(TRAINED, dataset.source), training)
    seen = seen.without_names() if new_subjects else seen
    return own_splits(dataset, settings, training, seen, run.read_manifest().halves_validation)


def seen_by(run: RunDirectory, heirs: tuple[Path, ...] = ()) -> Seen:
    # A run may have been moved into the place of the one that it started from.
    if run.path.resolve() in heirs:
        return Seen(complete=False)
    if seen := Seen.load(run.seen):
        return seen
    with contextlib.suppress(UserError, OSError):
        dataset = dataset_of(run.read_settings())
        if training := own_training(dataset, run):
            return splits_of(run, dataset, training, heirs=heirs).seen
    return Seen(complete=False)

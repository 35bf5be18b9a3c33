"""Reads what a run has seen, or works it out again from the data that the run names."""

import contextlib
from pathlib import Path

from gvae_tf import data
from gvae_tf.data.dataset import Dataset
from gvae_tf.data.format_1 import is_data_of
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.errors import UserError
from gvae_tf.training.run_directory import Manifest, RunDirectory
from gvae_tf.training.seen import TRAINED, Seen, Use
from gvae_tf.workflows.material import Material, own_material, training_data


def own_training(dataset: Dataset, manifest: Manifest) -> GroupedImages | None:
    """None unless `dataset` is the very data of the run."""
    if dataset.name != manifest.settings.dataset:
        return None
    with contextlib.suppress(UserError):
        training = training_data(dataset, manifest.settings)
        if is_data_of(manifest.data_fingerprint, dataset, training):
            return training
    return None


def material_of(
    run: RunDirectory,
    dataset: Dataset,
    training: GroupedImages,
    new_subjects: bool = False,
    heirs: tuple[Path, ...] = (),
) -> Material:
    """`dataset` and `training` are the run's own. `heirs` are the runs that descend from it."""
    manifest = run.read_manifest()
    settings, seen = manifest.settings, Seen.load(run.seen)
    if seen is None:
        seen = Seen()
        if settings.init_from:
            seen = seen_by(RunDirectory(settings.init_from), (*heirs, run.path.resolve()))
        seen = seen.adding(Use(TRAINED, dataset.source), training)
    seen = seen.without_names() if new_subjects else seen
    return own_material(dataset, settings, training, seen, manifest.halves_validation)


def seen_by(run: RunDirectory, heirs: tuple[Path, ...] = ()) -> Seen:
    # A run may have been moved into the place of the one that it started from.
    if run.path.resolve() in heirs:
        return Seen(complete=False)
    if seen := Seen.load(run.seen):
        return seen
    with contextlib.suppress(UserError, OSError):
        manifest = run.read_manifest()
        settings = manifest.settings
        dataset = data.open_dataset(settings.dataset, settings.data_dir, **settings.data_options)
        if training := own_training(dataset, manifest):
            return material_of(run, dataset, training, heirs=heirs).seen
    return Seen(complete=False)

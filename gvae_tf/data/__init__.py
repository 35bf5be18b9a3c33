"""Data sets of grouped images, and the batches that the models train on."""

import os
from typing import Any

from gvae_tf.config.data import ARRAYS, BUILT_IN, FACTORIAL, OWN_DATA
from gvae_tf.data.built_in.builder import GroupedBuilder
from gvae_tf.data.dataset import Dataset
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.groups import group_batches
from gvae_tf.data.tfds_records import prepare
from gvae_tf.errors import UserError

__all__ = ["GroupedImages", "group_batches", "load", "open_dataset", "prepared"]


def prepared(
    dataset: str, data_dir: str | os.PathLike[str] | None = None, **options: int
) -> GroupedBuilder:
    """The builder of `dataset`, prepared on first use from the original files in `data_dir`."""
    if dataset not in BUILT_IN:
        raise UserError(f"Unknown data set {dataset!r}: choose from {', '.join(BUILT_IN)}.")
    part = BUILT_IN[dataset]
    prepare(builder := part.load()(source=data_dir, options=part.settings(**options)))
    return builder


def open_dataset(
    dataset: str, data_dir: str | os.PathLike[str] | None = None, **options: Any
) -> Dataset:
    """Built in or the user's own, and prepared on first use. `options` are named as flags."""
    if dataset == ARRAYS:
        raise UserError(
            "This run's data came from Python: call fit again, or give --dataset and --output_dir."
        )
    if part := (FACTORIAL | OWN_DATA).get(dataset):
        return part.load()(data_dir, part.settings(**options))
    return prepared(dataset, data_dir, **options).open()


def load(
    dataset: str, split: str, data_dir: str | os.PathLike[str] | None = None, **options: Any
) -> GroupedImages:
    """One split of `open_dataset`: `train`, `validation` or `test`."""
    return open_dataset(dataset, data_dir, **options).read([split])

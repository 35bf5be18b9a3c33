"""Data sets of grouped images, and the batches that the models train on."""

import os
from collections.abc import Callable
from typing import Any

from gvae_tf.data.built_in.builder import GroupedBuilder
from gvae_tf.data.built_in.chairs import Chairs
from gvae_tf.data.built_in.drawn_sprites import DrawnSprites
from gvae_tf.data.built_in.eth80 import Eth80
from gvae_tf.data.built_in.kth import Kth
from gvae_tf.data.built_in.lpc_sprites import LpcSprites
from gvae_tf.data.built_in.multipie import MultiPie
from gvae_tf.data.built_in.norb import Norb
from gvae_tf.data.built_in.reed_sprites import ReedSprites
from gvae_tf.data.built_in.rotated_mnist import RotatedMnist
from gvae_tf.data.built_in.utkface import UtkFace
from gvae_tf.data.built_in.yaleb import YaleB
from gvae_tf.data.dataset import Dataset
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.groups import group_batches
from gvae_tf.data.own.from_files import from_files
from gvae_tf.data.own.from_tfds import from_tfds
from gvae_tf.data.tfds_records import prepare
from gvae_tf.errors import UserError

DATASETS: dict[str, type[GroupedBuilder]] = {
    builder.name: builder
    for builder in (
        DrawnSprites,
        LpcSprites,
        Kth,
        Eth80,
        YaleB,
        ReedSprites,
        Chairs,
        Norb,
        MultiPie,
        RotatedMnist,
        UtkFace,
    )
}
OWN_DATA: dict[str, Callable[..., Dataset]] = {"folder": from_files, "tfds": from_tfds}
# The flags that each takes. Arrays come from Python alone.
OPTIONS = {
    **{name: builder.OPTIONS for name, builder in DATASETS.items()},
    "folder": ("image_size", "channels", "group_depth", "frame_step"),
    "tfds": ("image_size", "channels", "tfds_name", "group_feature", "image_feature"),
    "arrays": ("image_size", "channels"),
}

__all__ = ["DATASETS", "GroupedImages", "group_batches", "load", "open_dataset", "prepared"]


def prepared(
    dataset: str, data_dir: str | os.PathLike[str] | None = None, **options: int
) -> GroupedBuilder:
    """The builder of `dataset`, prepared on first use from the original files in `data_dir`."""
    if dataset not in DATASETS:
        raise UserError(f"Unknown data set {dataset!r}: choose from {', '.join(DATASETS)}.")
    builder = DATASETS[dataset](source=data_dir, **options)
    prepare(builder)
    return builder


def open_dataset(
    dataset: str, data_dir: str | os.PathLike[str] | None = None, **options: Any
) -> Dataset:
    """Built in or the user's own, and prepared on first use. `options` are named as flags."""
    if dataset == "arrays":
        raise UserError(
            "This run's data came from Python: call fit again, or give --dataset and --output_dir."
        )
    if dataset in OWN_DATA:
        return OWN_DATA[dataset](data_dir, **options)
    return prepared(dataset, data_dir, **options).open()


def load(
    dataset: str, split: str, data_dir: str | os.PathLike[str] | None = None, **options: Any
) -> GroupedImages:
    """One split of `open_dataset`: `train`, `validation` or `test`."""
    return open_dataset(dataset, data_dir, **options).read([split])

"""Data sets of grouped images, and the batches that the models train on."""

import os

from gvae_tf.data.builder import GroupedBuilder
from gvae_tf.data.chairs import Chairs
from gvae_tf.data.drawn_sprites import DrawnSprites
from gvae_tf.data.eth80 import Eth80
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.groups import group_batches
from gvae_tf.data.kth import Kth
from gvae_tf.data.loading import prepare, read
from gvae_tf.data.lpc_sprites import LpcSprites
from gvae_tf.data.multipie import MultiPie
from gvae_tf.data.norb import Norb
from gvae_tf.data.reed_sprites import ReedSprites
from gvae_tf.data.rotated_mnist import RotatedMnist
from gvae_tf.data.utkface import UtkFace
from gvae_tf.data.yaleb import YaleB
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

__all__ = ["DATASETS", "GroupedImages", "group_batches", "load", "prepared"]


def prepared(
    dataset: str, data_dir: str | os.PathLike[str] | None = None, **options: int
) -> GroupedBuilder:
    """The builder of `dataset`, prepared on first use from the original files in `data_dir`."""
    if dataset not in DATASETS:
        raise UserError(f"Unknown data set {dataset!r}: choose from {', '.join(DATASETS)}.")
    builder = DATASETS[dataset](source=data_dir, **options)
    prepare(builder)
    return builder


def load(
    dataset: str, split: str, data_dir: str | os.PathLike[str] | None = None, **options: int
) -> GroupedImages:
    """One split of a data set: `train`, `validation` or `test`. `options` are named as flags."""
    return read(prepared(dataset, data_dir, **options), [split])

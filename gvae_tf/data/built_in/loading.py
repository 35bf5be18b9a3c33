"""From a builder to `GroupedImages`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.data.built_in.builder import DomainBuilder, GroupedBuilder
from gvae_tf.data.dataset import SPLITS, Dataset, Factors
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.stored_images import shareable_empty
from gvae_tf.data.tfds_records import records
from gvae_tf.errors import UserError
from gvae_tf.threads import in_threads


class BuiltIn(Dataset):
    """A prepared builder of ours. Its splits fit in memory."""

    is_built_in = True

    def __init__(self, builder: GroupedBuilder) -> None:
        self._builder = builder
        self.name, self.notes, self.options = builder.name, builder.notes, builder.options
        self.splits = [split for split in SPLITS if split in builder.info.splits]
        self.validation_is_training = builder.VALIDATION_IS_TRAINING
        shares_classes = isinstance(builder, DomainBuilder)
        self.factors = Factors(builder.FACTOR, builder.DOMAIN) if shares_classes else None

    def read(self, splits: Sequence[str]) -> GroupedImages:
        return read(self._builder, splits)

    def scored_split(self, wanted: str) -> str:
        return wanted

    def fingerprint(self, training: GroupedImages) -> str:
        return training.fingerprint


def read(builder: GroupedBuilder, splits: Sequence[str]) -> GroupedImages:
    """The classes of `splits`, in order of name."""
    present = "+".join(split for split in splits if split in builder.info.splits)
    if not present:
        raise UserError(
            f"These files of {builder.name} hold no {splits[0]} class: give --data_dir all of them."
        )

    def place(members: dict[str, Any]) -> None:
        images[starts[members["name"]] :][: len(members["images"])] = members["images"]

    try:
        # Sizes first, so that the pixels go straight to their place and are in memory only once.
        about = records(builder, present, "name", "size", *builder.LABELS)
        classes = sorted(about, key=lambda members: members["name"])
        sizes = np.array([members["size"] for members in classes])
        starts = {c["name"]: s for c, s in zip(classes, np.cumsum(sizes) - sizes, strict=True)}
        images = shareable_empty((sizes.sum(), *builder.IMAGE_SHAPE))
        # Touching new memory takes longer than decoding.
        list(in_threads(place, records(builder, present, "name", "images")))
    except tf.errors.OpError as error:
        raise UserError(
            f"The prepared data in {builder.data_dir} is damaged: delete that folder and run again."
        ) from error

    def labels(feature: str) -> NDArray[np.str_] | None:
        names = [name.decode() for members in classes for name in members[feature]]
        return np.array(names) if names else None

    prepared = GroupedImages(
        images,
        np.repeat(np.arange(len(sizes)), sizes),
        class_names=np.array([members["name"].decode() for members in classes]),
        **{feature: labels(feature) for feature in builder.LABELS},
    )
    return builder.select(splits[0], prepared)

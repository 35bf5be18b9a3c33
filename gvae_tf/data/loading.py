"""From a builder to `GroupedImages`."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds
from numpy.typing import NDArray

from gvae_tf.data.builder import GroupedBuilder
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.zero_copy import shareable_empty
from gvae_tf.errors import UserError


def prepare(builder: tfds.core.DatasetBuilder) -> None:
    """Prepares the data unless that is done, with our one progress bar in place of TFDS's three."""
    tfds.disable_progress_bar()
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            builder.download_and_prepare(
                download_config=tfds.download.DownloadConfig(try_download_gcs=False)
            )
    finally:
        tfds.enable_progress_bar()


def training_splits(builder: GroupedBuilder, eval_split: str) -> list[str]:
    """What a run that is scored on `eval_split` may train on."""
    spare = eval_split == "test" and builder.VALIDATION_IS_TRAINING
    return ["train", "validation"] if spare else ["train"]


def read(builder: GroupedBuilder, splits: Sequence[str]) -> GroupedImages:
    """The classes of `splits`, in order of name."""
    present = "+".join(split for split in splits if split in builder.info.splits)
    if not present:
        raise UserError(
            f"These files of {builder.name} hold no {splits[0]} class: give --data_dir all of them."
        )

    def records(*features: str) -> Any:
        return builder.as_dataset(
            split=present,
            decoders=tfds.decode.PartialDecoding(set(features)),
            read_config=tfds.ReadConfig(try_autocache=False),
        ).as_numpy_iterator()

    try:
        # Sizes first, so that the pixels go straight to their place and are in memory only once.
        classes = sorted(records("name", "size", *builder.LABELS), key=lambda c: c["name"])
        sizes = np.array([members["size"] for members in classes])
        starts = {c["name"]: s for c, s in zip(classes, np.cumsum(sizes) - sizes, strict=True)}
        images = shareable_empty((sizes.sum(), *builder.IMAGE_SHAPE))
        for members in records("name", "images"):
            images[starts[members["name"]] :][: len(members["images"])] = members["images"]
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

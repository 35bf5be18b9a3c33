"""Prepares any tensorflow-datasets builder, and reads its records."""

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf
import tensorflow_datasets as tfds

from gvae_tf.data.store import stamp


def prepare(
    builder: tfds.core.DatasetBuilder, manual_dir: str | os.PathLike[str] | None = None
) -> None:
    """Prepares the data unless that is done, with our one progress bar in place of TFDS's three."""
    tfds.disable_progress_bar()
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            builder.download_and_prepare(
                download_config=tfds.download.DownloadConfig(
                    manual_dir=manual_dir, try_download_gcs=False
                )
            )
    finally:
        tfds.enable_progress_bar()


def records(builder: tfds.core.DatasetBuilder, split: str) -> Iterator[Any]:
    """As arrays, in their stored order."""
    reading = tfds.ReadConfig(try_autocache=False, interleave_cycle_length=1, options=untuned())
    return builder.as_dataset(split, read_config=reading).as_numpy_iterator()


def stamps(builder: tfds.core.DatasetBuilder) -> list[int]:
    """They change whenever the data is prepared anew."""
    return sorted(map(stamp, Path(builder.data_dir).glob("*")))


def untuned() -> tf.data.Options:
    """Ending an iterator waits up to a minute for the tuner to wake, and tuning gains nothing."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return options

"""MNIST's digits, from its idx files or from TFDS's `mnist`."""

import gzip
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import requests
import tensorflow_datasets as tfds
from numpy.typing import NDArray

from gvae_tf.data.built_in.source import by_name
from gvae_tf.data.tfds_records import prepare
from gvae_tf.errors import UserError

ADVICE = "the four idx files from https://storage.googleapis.com/cvdf-datasets/mnist/"
HALVES = {"train": "train", "test": "t10k"}
SIDE = 28


class Digits(NamedTuple):
    images: NDArray[np.uint8]  # [N, 28, 28]
    labels: NDArray[np.uint8]


def from_files(files: list[Path], half: str) -> Digits:
    images, labels = (
        _read_idx(files, f"{HALVES[half]}-{kind}", shape)
        for kind, shape in (("images", (SIDE, SIDE)), ("labels", ()))
    )
    if len(images) != len(labels):
        raise UserError(f"MNIST's {HALVES[half]} images and labels differ in number: get {ADVICE}.")
    return Digits(images, labels)


def from_tfds(data_dir: str, half: str) -> Digits:
    builder = tfds.builder_cls("mnist")(data_dir=data_dir)
    try:
        prepare(builder)
    except (requests.RequestException, tfds.download.DownloadError) as error:
        raise UserError(
            f"Could not download MNIST ({type(error).__name__}): get {ADVICE} and give their "
            "folder as --data_dir."
        ) from error
    images, labels = tfds.as_numpy(builder.as_dataset(half, batch_size=-1, as_supervised=True))
    return Digits(images[..., 0], labels)


def _read_idx(files: list[Path], stem: str, item_shape: tuple[int, ...]) -> NDArray[np.uint8]:
    rank = 1 + len(item_shape)
    # Some unpacking programs turn the second hyphen into a dot.
    found = by_name(files, rf"{stem}[-.]idx{rank}-ubyte(\.gz)?")
    if not found:
        raise UserError(f"{stem}-idx{rank}-ubyte.gz is not under --data_dir: get {ADVICE}.")
    path = found[0][1]
    try:
        data = path.read_bytes()
        # Browsers unpack a download and keep its name, so the content decides.
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        magic, count, *shape = np.frombuffer(data, ">i4", 1 + rank).tolist()
        if (magic, *shape) != (2048 + rank, *item_shape):
            raise ValueError("another header")
        return np.frombuffer(data, np.uint8, offset=4 * (1 + rank)).reshape(count, *shape)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError) as error:
        raise UserError(f"{path} is damaged or incomplete: fetch it again.") from error

"""MNIST's digits (LeCun et al. 1998) at six angles, of which training lacks one."""

import contextlib
import gzip
import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import requests
import tensorflow_datasets as tfds
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.config.data import ANGLES
from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass
from gvae_tf.data.built_in.source import Source, reading
from gvae_tf.data.dataset import Factors
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.tfds_records import prepare
from gvae_tf.errors import UserError

IMAGES_A_CELL = 100  # Of one digit at one angle.
DRAWS = {"train": ("train", "validation"), "test": ("test",)}  # From each half of MNIST.
ADVICE = "the four idx files from https://storage.googleapis.com/cvdf-datasets/mnist/"
HALVES = {"train": "train", "test": "t10k"}
SIDE = 28

Digits = tuple[NDArray[np.uint8], NDArray[np.uint8]]  # Images [N, 28, 28], and labels.


class RotatedMnist(GroupedBuilder):
    """A class is a digit and a domain an angle, anticlockwise. No source image is used twice.

    The angle that is left out is the only one of the validation and test splits.
    """

    IMAGE_SHAPE = (SIDE, SIDE, 1)
    SOURCE = Source(
        files=r"(train|t10k)-(images|labels)[-.]idx[13]-ubyte(\.gz)?",
        archives="mnist",
        advice=ADVICE,
    )
    FACTORS, LABELS, VALIDATION_IS_TRAINING = Factors("digit", "angle"), ("domains",), False

    def select(self, split: str, prepared: GroupedImages) -> GroupedImages:
        left_out = np.asarray(prepared.domains == str(self.options.left_out_angle))
        return prepared.subset(~left_out if split == "train" else left_out)

    def _files(self) -> contextlib.AbstractContextManager[list[Path]]:
        return contextlib.nullcontext([]) if self._source_files is None else super()._files()

    def _plan(self, files: list[Path]) -> Iterator[PlannedClass]:
        root = self.data_dir_root
        for half, splits in DRAWS.items():
            images, labels = _from_files(files, half) if files else _from_tfds(root, half)
            needed = len(splits) * len(ANGLES) * IMAGES_A_CELL
            for digit in range(10):
                drawn = _shuffled(images[labels == digit])[:needed]
                if len(drawn) < needed:
                    raise UserError(
                        f"These files have {len(drawn)} {half} images of the digit {digit}, and "
                        f"{needed} are needed: get {ADVICE}."
                    )
                for split, sources in zip(splits, np.split(drawn, len(splits)), strict=True):
                    yield PlannedClass(str(digit), split, _rotated, sources)


def _shuffled(images: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """By a hash of the pixels, so that the idx files and TFDS give the same draw."""
    by_hash = {hashlib.sha256(image.tobytes()).digest(): image for image in images}
    return np.array([by_hash[key] for key in sorted(by_hash)])


def _rotated(sources: NDArray[np.uint8]) -> Members:
    angles = np.repeat(ANGLES, IMAGES_A_CELL).tolist()
    images = [
        Image.fromarray(source).rotate(angle, Image.Resampling.BILINEAR)
        for source, angle in zip(sources, angles, strict=True)
    ]
    return Members(np.array(images), domains=angles)


def _from_files(files: list[Path], half: str) -> Digits:
    images, labels = (
        _read_idx(files, f"{HALVES[half]}-{kind}", shape)
        for kind, shape in (("images", (SIDE, SIDE)), ("labels", ()))
    )
    if len(images) != len(labels):
        raise UserError(f"MNIST's {HALVES[half]} images and labels differ in number: get {ADVICE}.")
    return images, labels


def _from_tfds(data_dir: str, half: str) -> Digits:
    builder = tfds.builder_cls("mnist")(data_dir=data_dir)
    try:
        prepare(builder)
    except (requests.RequestException, tfds.download.DownloadError) as error:
        raise UserError(
            f"Could not download MNIST ({type(error).__name__}): get {ADVICE} and give their "
            "folder as --data_dir."
        ) from error
    images, labels = tfds.as_numpy(builder.as_dataset(half, batch_size=-1, as_supervised=True))
    return images[..., 0], labels


def _read_idx(files: list[Path], stem: str, item_shape: tuple[int, ...]) -> NDArray[np.uint8]:
    rank = 1 + len(item_shape)
    # Some unpacking programs turn the second hyphen into a dot.
    pattern = rf"{stem}[-.]idx{rank}-ubyte(\.gz)?"
    path = RotatedMnist.SOURCE.file_named(f"{stem}-idx{rank}-ubyte.gz", files, pattern)
    with reading(path):
        data = path.read_bytes()
        # Browsers unpack a download and keep its name, so the content decides.
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        magic, count, *shape = np.frombuffer(data, ">i4", 1 + rank).tolist()
        if (magic, *shape) != (2048 + rank, *item_shape):
            raise ValueError("another header")
        return np.frombuffer(data, np.uint8, offset=4 * (1 + rank)).reshape(count, *shape)

"""MNIST's digits (LeCun et al. 1998) at six angles, of which training lacks one."""

import contextlib
import functools
import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.data.built_in.builder import DomainBuilder, Members, PlannedClass
from gvae_tf.data.built_in.rotated_mnist import digits
from gvae_tf.data.built_in.source import Source
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.errors import UserError

ANGLES = (0, 15, 30, 45, 60, 75)
IMAGES_A_CELL = 100  # Of one digit at one angle.
DRAWS = {"train": ("train", "validation"), "test": ("test",)}  # From each half of MNIST.


class RotatedMnist(DomainBuilder):
    """A class is a digit and a domain an angle, anticlockwise. No source image is used twice.

    Args:
        left_out_angle: the one angle of the validation and test splits. Training has the others.
    """

    IMAGE_SHAPE = (digits.SIDE, digits.SIDE, 1)
    SOURCE = Source(
        files=r"(train|t10k)-(images|labels)[-.]idx[13]-ubyte(\.gz)?",
        archives="mnist",
        advice=digits.ADVICE,
    )
    OPTIONS = ("left_out_angle",)
    FACTOR, DOMAIN = "digit", "angle"

    def __init__(self, *, left_out_angle: int = 30, **kwargs: Any) -> None:
        if left_out_angle not in ANGLES:
            raise UserError(f"Expected a left_out_angle in {ANGLES}. Received: {left_out_angle}")
        self.left_out_angle = left_out_angle
        super().__init__(**kwargs)

    def select(self, split: str, prepared: GroupedImages) -> GroupedImages:
        left_out = np.asarray(prepared.domains == str(self.left_out_angle))
        return prepared.subset(~left_out if split == "train" else left_out)

    def _files(self) -> contextlib.AbstractContextManager[list[Path]]:
        return contextlib.nullcontext([]) if self._source_files is None else super()._files()

    def _plan(self, files: list[Path]) -> list[PlannedClass]:
        planned = []
        for half, splits in DRAWS.items():
            images, labels = (
                digits.from_files(files, half)
                if files
                else digits.from_tfds(self.data_dir_root, half)
            )
            needed = len(splits) * len(ANGLES) * IMAGES_A_CELL
            for digit in range(10):
                drawn = _shuffled(images[labels == digit])[:needed]
                if len(drawn) < needed:
                    raise UserError(
                        f"These files have {len(drawn)} {half} images of the digit {digit}, and "
                        f"{needed} are needed: get {digits.ADVICE}."
                    )
                planned += [
                    PlannedClass(str(digit), split, functools.partial(_rotated, sources))
                    for split, sources in zip(splits, np.split(drawn, len(splits)), strict=True)
                ]
        return planned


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
    return Members(np.array(images)[..., None], domains=[str(angle) for angle in angles])

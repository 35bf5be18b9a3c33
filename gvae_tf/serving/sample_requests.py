"""Made-up inputs for any signature, so that no user's picture goes into an export."""

import io
from collections.abc import Sequence
from typing import Any

import imagecodecs
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from PIL import Image

MEMBERS = 2
Request = dict[str, NDArray[Any]]


def sample_request(specs: Sequence[tf.TensorSpec], rows: int) -> Request:
    random = np.random.default_rng(0)
    return {spec.name: _sample(spec, rows, random) for spec in specs}


def _sample(spec: tf.TensorSpec, rows: int, random: np.random.Generator) -> NDArray[Any]:
    shape = [rows, *(size or MEMBERS for size in spec.shape[1:])]
    if spec.dtype == tf.string:
        pictures = random.integers(256, size=(rows, 24, 32, 3), dtype=np.uint8)
        return np.array([_file(picture, row) for row, picture in enumerate(pictures)], object)
    if spec.dtype == tf.bool:
        return np.ones(shape, bool)
    if spec.dtype == tf.uint8:
        return random.integers(256, size=shape, dtype=np.uint8)
    return random.standard_normal(shape, np.float32)


def _file(picture: NDArray[np.uint8], row: int) -> bytes:
    """By turns a JPEG and a PNG with a colour profile, and 12 bits in 16, so every branch runs."""
    if row % 3 == 2:
        return tf.io.encode_png(picture.astype(np.uint16) << 4).numpy()
    profile = imagecodecs.cms_profile("adobergb")
    Image.fromarray(picture).save(
        file := io.BytesIO(), ("JPEG", "PNG")[row % 3], icc_profile=profile
    )
    return file.getvalue()

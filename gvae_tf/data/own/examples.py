"""Examples that come from Python: arrays, Pillow images and `tf.data`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.data.pixel_values import as_rgb
from gvae_tf.data.resize import DEFAULT_SIDE, fit_one, height_and_width
from gvae_tf.errors import UserError


def example_shape(first: Any, image_size: str | int | None) -> tuple[int, ...]:
    """The shape to which all examples are brought, given the first."""
    shape = np.shape(first)
    if len(shape) > 1:
        scale = min(1, DEFAULT_SIDE / max(1, *shape[:2]))
        own_size = max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))
        shape = (*(height_and_width(image_size) if image_size else own_size), 3)
    return shape


def as_example(values: Any, shape: tuple[int, ...], what: str) -> NDArray[Any]:
    """A float32 vector of `shape`, or RGB pixels of its height and width."""
    values = np.asarray(values)
    if len(shape) > 1:
        return fit_one(as_rgb(values, what), *shape[:2])
    if not shape or not values.size or values.shape != shape or values.dtype.kind not in "buif":
        raise UserError(
            f"{what} is {values.dtype} of shape {values.shape}: "
            f"give images, or vectors of {f'{shape[0]} ' if shape else ''}numbers."
        )
    with np.errstate(over="ignore"):
        vector = values.astype(np.float32)
    if not np.isfinite(vector).all():
        raise UserError(f"{what} holds NaN or infinity: replace those values.")
    return vector


def rows_of(examples: Any) -> Iterable[Any]:
    """A table such as a data frame would give its columns' names if it were iterated."""
    if isinstance(examples, tf.data.Dataset):
        if examples.cardinality() == tf.data.INFINITE_CARDINALITY:
            raise UserError("The data set repeats without end: give it before its repeat().")
        return examples.as_numpy_iterator()
    return np.asarray(examples) if hasattr(examples, "__array__") else examples

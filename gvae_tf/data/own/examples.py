"""Examples that come from Python: arrays, Pillow images, paths and `tf.data`."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.data.own.names import as_text
from gvae_tf.data.own.picture_file import image_pixels, lone_picture
from gvae_tf.data.pixel_values import as_rgb
from gvae_tf.data.resize import DEFAULT_SIDE, Shapes, fit_one, height_and_width
from gvae_tf.errors import UserError

MOST_CHANNELS = 4


def is_vector(example: Any) -> bool:
    return not isinstance(example, str | os.PathLike) and _as_array(example, "Example 0").ndim < 2


def some_example_shapes(examples: Iterable[Any]) -> Shapes:
    arrays = (_as_array(one, f"Example {index}") for index, one in enumerate(examples))
    return (array.shape for array in arrays if array.ndim > 1)


def example_shape(first: Any, image_size: str | int | None, shapes: Shapes = ()) -> tuple[int, ...]:
    """The shape to which all examples are brought, given the first and the `shapes` of some."""
    shape = _as_array(first, "Example 0").shape
    if len(shape) > 1:
        scale = min(1, DEFAULT_SIDE / max(1, *shape[:2]))
        own_size = max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))
        shape = (*(height_and_width(image_size, shapes) if image_size else own_size), 3)
    return shape


def as_example(values: Any, shape: tuple[int, ...], what: str) -> NDArray[Any]:
    """A float32 vector of `shape`, or RGB pixels of its height and width."""
    values = _as_array(values, what)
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
    """One Pillow image, path or name counts as a list of one."""
    if isinstance(examples, Image.Image | str | os.PathLike):
        return [examples]
    if isinstance(examples, tf.data.Dataset):
        if examples.cardinality() == tf.data.INFINITE_CARDINALITY:
            raise UserError("The data set repeats without end: give it before its repeat().")
        return examples.as_numpy_iterator()
    # A table such as a data frame would give its columns' names if it were iterated.
    rows = _numpy(examples, "The array") if hasattr(examples, "__array__") else examples
    if (
        isinstance(rows, Mapping | bytes | bytearray)
        or hasattr(rows, "read")
        or not np.iterable(rows)
    ):
        raise UserError(
            f"Expected a list or an array, with a row for each example, but got {_kind(examples)}."
        )
    return rows


def _as_array(example: Any, what: str) -> NDArray[Any]:
    if isinstance(example, Image.Image):
        return image_pixels(example, what)
    if isinstance(example, str | os.PathLike):
        return _picture_at(os.fspath(example))
    values = _numpy(example, what)
    if not values.ndim and values.dtype.kind in "OS":
        raise UserError(f"{what} is {_kind(example)}: give an array, a Pillow image or a path.")
    if values.ndim == 2 and values.shape[1] <= MOST_CHANNELS < values.shape[0]:
        raise UserError(
            f"{what} has the shape {values.shape}, like one row of an image: give [image]."
        )
    if values.ndim == 3 and len(values) <= MOST_CHANNELS < values.shape[2]:
        raise UserError(
            f"{what} has the shape {values.shape}, as if its channels came first: "
            "give [H, W, C], as np.moveaxis(image, -3, -1) does."
        )
    return values


def _picture_at(path: str) -> NDArray[np.uint8]:
    pixels = lone_picture(path) if os.path.isfile(path) else None
    if pixels is None:
        raise UserError(
            f"{as_text(path)} is not one readable picture, as a path among examples must be: "
            "check it, or give folders and videos on their own."
        )
    return pixels


def _numpy(values: Any, what: str) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise UserError(
            f"{what} is {_kind(values)} that NumPy cannot convert: "
            "give numbers of one shape, without labels."
        ) from error


def _kind(value: Any) -> str:
    return "None" if value is None else f"a value of type {type(value).__name__}"

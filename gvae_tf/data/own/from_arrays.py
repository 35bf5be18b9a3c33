"""Arrays or a `tf.data.Dataset`, of images or of vectors, as a data set."""

import itertools
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.data.own.collection import Collection
from gvae_tf.data.own.labels import Labels
from gvae_tf.data.own.names import as_text
from gvae_tf.data.own.store import Store, prepared_root, write_store
from gvae_tf.data.pixel_values import as_rgb
from gvae_tf.data.resize import DEFAULT_SIDE, fit_one, height_and_width
from gvae_tf.errors import UserError


def from_arrays(
    examples: Any, groups: Any, image_size: str | int | None, channels: int | None
) -> Collection:
    """Without an `image_size`, images take the first one's shape, scaled down to 64 if larger."""
    pairs = _pairs(examples, groups)
    first = next(pairs, None)
    if first is None:
        raise UserError("There are no examples: give some of two groups or more.")
    shape = np.shape(first[0])
    if len(shape) > 1:
        scale = min(1, DEFAULT_SIDE / max(1, *shape[:2]))
        own_size = max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))
        shape = (*(height_and_width(image_size) if image_size else own_size), 3)
    labelled = (
        (as_example(example, shape, f"Example {index}"), Labels(group_name(group)))
        for index, (example, group) in enumerate(itertools.chain([first], pairs))
    )
    with tempfile.TemporaryDirectory(dir=prepared_root(), ignore_cleanup_errors=True) as folder:
        write_store(Path(folder), labelled)
        # The open file outlives its name, so its space is freed however the process ends.
        return Collection("arrays", Store(Path(folder)), channels)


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


def group_name(group: Any) -> str:
    if np.size(group) != 1:
        raise UserError(
            f"A group has the shape {np.shape(group)}: give one for each example, unbatched."
        )
    group = np.asarray(group).item()
    if group is None or group != group or group in ("", b""):
        raise UserError("An example has no group: give it one, or leave it out.")
    return as_text(
        group.decode(errors="surrogateescape") if isinstance(group, bytes) else str(group)
    )


def rows_of(examples: Any) -> Iterable[Any]:
    """A table such as a data frame would give its columns' names if it were iterated."""
    if isinstance(examples, tf.data.Dataset):
        if examples.cardinality() == tf.data.INFINITE_CARDINALITY:
            raise UserError("The data set repeats without end: give it before its repeat().")
        return examples.as_numpy_iterator()
    return np.asarray(examples) if hasattr(examples, "__array__") else examples


def _pairs(examples: Any, groups: Any) -> Iterator[tuple[Any, Any]]:
    if groups is None:
        for pair in rows_of(examples):
            if not isinstance(pair, tuple) or len(pair) != 2 or isinstance(pair[0], Mapping):
                raise UserError("Give groups, or a data set of (example, group) pairs.")
            yield pair
    elif len(examples) != len(groups):
        raise UserError(
            f"There are {len(examples):,} examples but {len(groups):,} groups: give one each."
        )
    else:
        yield from zip(rows_of(examples), rows_of(groups), strict=True)

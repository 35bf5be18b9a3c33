"""Arrays, paths or a `tf.data.Dataset`, of images or of vectors, as a data set."""

import contextlib
import itertools
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gvae_tf.data.dataset import Dataset
from gvae_tf.data.own.examples import as_example, example_shape, rows_of, some_example_shapes
from gvae_tf.data.own.from_files import store_files
from gvae_tf.data.own.media import find_media, frames_of, some_shapes, unreadable_note
from gvae_tf.data.own.names import FROM_PYTHON, MOST_LISTED, Labels, Listing, Spellings
from gvae_tf.data.resize import SHAPES_SAMPLED
from gvae_tf.data.store import Store, prepared_root, write_store
from gvae_tf.errors import UserError


def from_arrays(
    examples: Any,
    groups: Any,
    image_size: str | int | None,
    channels: int | None,
    frame_step: int | None = None,
) -> Dataset:
    """Without an `image_size`, images take the first one's shape, scaled down to 64 if larger."""
    (first, pairs), spellings = peeked(examples, groups), Spellings(FROM_PYTHON)
    if isinstance(first[0], str | os.PathLike):
        pairs = iter(given := list(pairs))
        if all(isinstance(path, str | os.PathLike) for path, _ in given):
            named = [(os.path.abspath(path), spellings.of_value(group)) for path, group in given]
            return Dataset("arrays", _store_paths(named, image_size, frame_step or 1), channels)
    shape = example_shape(first[0], image_size, some_example_shapes(first))
    labelled = (
        (as_example(example, shape, f"Example {index}"), {"group": spellings.of_value(group)})
        for index, (example, group) in enumerate(pairs)
    )
    with tempfile.TemporaryDirectory(dir=prepared_root(), ignore_cleanup_errors=True) as folder:
        write_store(Path(folder), labelled)
        # The open file outlives its name, so its space is freed however the process ends.
        return Dataset("arrays", Store(Path(folder)), channels)


def peeked(examples: Any, groups: Any) -> tuple[list[Any], Iterator[tuple[Any, Any]]]:
    """The first few examples, and every `(example, group)`, since a generator is read only once."""
    pairs = _pairs(examples, groups)
    if not (first := list(itertools.islice(pairs, SHAPES_SAMPLED))):
        raise UserError("There are no examples: give some of two groups or more.")
    return [example for example, _ in first], itertools.chain(first, pairs)


def _store_paths(named: list[tuple[str, str]], image_size: str | int | None, step: int) -> Store:
    """Of pictures, videos and folders, each with its group."""
    listing = Listing([], [], [])
    for place, group in named:
        found = (os.path.isdir(place) and find_media(place)) or [place]
        listing.paths.extend(found)
        listing.labels.extend([Labels(group)] * len(found))
    for path in listing.paths:
        with contextlib.suppress(OSError, StopIteration):
            first = next(frames_of(path))[1]
            height, width, _ = example_shape(first, image_size, some_shapes(listing.paths))
            break
    else:
        raise UserError(f"{unreadable_note(listing.paths, MOST_LISTED)} Give pictures or videos.")
    base = os.path.commonpath(map(os.path.dirname, listing.paths))
    return store_files(base, listing, (height, width), step, "paths")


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

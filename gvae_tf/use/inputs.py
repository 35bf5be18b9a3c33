"""Turns what a user gives, paths or arrays, into a model's examples."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.own.boxes import file_of
from gvae_tf.data.own.examples import MOST_CHANNELS, as_example, rows_of
from gvae_tf.data.own.media import MediaReader, find_media, unreadable_note
from gvae_tf.data.own.names import MOST_LISTED, as_text
from gvae_tf.data.pixel_values import as_grey
from gvae_tf.errors import UserError
from gvae_tf.use.embedding import Embedding


class NothingReadError(UserError):
    """There are no examples, or no file of them can be read."""


class Inputs:
    """Goes through `source`, giving each example's name, the index of its file, and its values
    in `shape`. A frame is named `PATH#NUMBER`, and a row of an array by its number.

    Args:
        source: a picture, a video, a folder, a Pillow image, an array of examples, or any
            iterable of paths or examples.
        enough: the number of frames to take from all over a long video, in place of all.
    """

    def __init__(
        self, source: Any, shape: tuple[int, ...], frame_step: int = 1, enough: int | None = None
    ) -> None:
        if isinstance(source, Embedding):
            raise UserError("These are codes already: give the pictures, or their paths.")
        self._shape, self._frame_step, self._enough = shape, frame_step, enough
        self._source = rows_of(source)
        if len(shape) > 1 and isinstance(self._source, np.ndarray):
            _check_several_images(self._source, channels=shape[2])
        self.paths: list[str] = []
        self.unreadable: list[str] = []
        rows = iter(self._source)
        first = list(itertools.islice(rows, 1))
        # A generator can be gone through only once.
        if rows is self._source:
            self._source = itertools.chain(first, rows)
        if first and _is_path(first[0]):
            if len(shape) == 1:
                raise UserError("This model takes vectors: give it an array from Python.")
            self._source = list(self._source)
            if all(map(_is_path, self._source)):
                self.paths = _paths(self._source)

    def count(self) -> int:
        """Of the files, or else of the examples."""
        if not isinstance(self._source, Sized):
            self._source = list(self._source)
        return len(self.paths or self._source)

    def __iter__(self) -> Iterator[tuple[str, int, NDArray[Any]]]:
        count = 0
        for name, index, values in self._files() if self.paths else self._rows():
            count += 1
            yield name, index, as_grey(values) if self._shape[2:] == (1,) else values
        if not count:
            note = unreadable_note(self.unreadable, MOST_LISTED)
            raise NothingReadError(note if self.paths else "There are no examples.")

    def _files(self) -> Iterator[tuple[str, int, NDArray[Any]]]:
        size = self._shape[0], self._shape[1]
        reader = MediaReader(self.paths, size, self._frame_step, self._enough)
        self.unreadable = reader.unreadable
        for index, frame, pixels in reader:
            yield self.paths[index] + ("" if frame is None else f"#{frame}"), index, pixels

    def _rows(self) -> Iterator[tuple[str, int, NDArray[Any]]]:
        for index, row in enumerate(self._source):
            name = os.fsdecode(row) if _is_path(row) else str(index)
            yield name, index, as_example(row, self._shape, f"Example {index}")


def thinned(items: Iterable[Any], most: int) -> list[Any]:
    """Evenly spread. A video's length is known only at its end, so the kept are halved."""
    kept: list[Any] = []
    step = 1
    for number, item in enumerate(items):
        if number % step == 0:
            kept.append(item)
        if len(kept) > 4 * most:
            kept, step = kept[::2], 2 * step
    count = min(most, len(kept))
    return [kept[place * len(kept) // count] for place in range(count)]


def _check_several_images(array: NDArray[Any], channels: int) -> None:
    """The rows or the channels of one image would pass for grey pictures."""
    if array.ndim == 2 or (array.ndim == 3 and array.shape[-1] <= MOST_CHANNELS):
        raise UserError(f"Expected several images, not one of shape {array.shape}: give [image].")
    if array.ndim == 3 and len(array) in ((3, 4) if channels == 3 else (3,)):
        raise UserError(
            f"The shape {array.shape} may be one image with its channels first, or {len(array)} "
            "grey ones: give [np.moveaxis(image, 0, -1)] for one, or list(images) for several."
        )


def _is_path(row: Any) -> bool:
    return isinstance(row, str | os.PathLike)


def _paths(places: Iterable[Any]) -> list[str]:
    paths = []
    for place in map(os.fsdecode, places):
        if not os.path.exists(file_of(place)):
            raise UserError(f"{as_text(place)} does not exist: check the path.")
        found = find_media(place) if os.path.isdir(place) else [place]
        if not found:
            raise UserError(f"{as_text(place)} holds no picture or video: check the path.")
        paths += found
    return paths

"""Turns what a user gives, paths or arrays, into a model's examples."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from gvae_tf.data.own.examples import as_example, rows_of
from gvae_tf.data.own.media import MediaReader, find_media, unreadable_note
from gvae_tf.data.own.names import MOST_LISTED, as_text
from gvae_tf.data.pixel_values import as_grey
from gvae_tf.errors import UserError


class Inputs:
    """Goes through `source`, giving each example's name, the index of its file, and its values
    in `shape`. A frame is named `PATH#NUMBER`, and a row of an array by its number.

    Args:
        source: a picture, a video, a folder, a list of such paths, or an array or list of examples.
    """

    def __init__(self, source: Any, shape: tuple[int, ...], frame_step: int = 1) -> None:
        self._source, self._shape, self._frame_step = source, shape, frame_step
        self.paths = _paths(source)
        self.unreadable: list[str] = []
        if self.paths and len(shape) == 1:
            raise UserError("This model takes vectors: give it an array from Python.")
        # Its rows would pass for narrow grey pictures.
        if getattr(source, "ndim", 0) == 3 and source.shape[-1] <= 4 and len(shape) > 1:
            raise UserError(
                f"Expected several images, not one of shape {source.shape}: give [image]."
            )

    def __iter__(self) -> Iterator[tuple[str, int, NDArray[Any]]]:
        count = 0
        for name, index, values in self._files() if self.paths else self._rows():
            count += 1
            if self._shape[2:] == (1,):
                values = as_grey(values)
            yield name, index, values
        if not count:
            raise UserError(
                unreadable_note(self.unreadable, MOST_LISTED)
                if self.paths
                else "There are no examples."
            )

    def _files(self) -> Iterator[tuple[str, int, NDArray[Any]]]:
        reader = MediaReader(self.paths, (self._shape[0], self._shape[1]), self._frame_step)
        self.unreadable = reader.unreadable
        for index, frame, pixels in reader:
            yield self.paths[index] + ("" if frame is None else f"#{frame}"), index, pixels

    def _rows(self) -> Iterator[tuple[str, int, NDArray[Any]]]:
        for index, row in enumerate(rows_of(self._source)):
            yield str(index), index, as_example(row, self._shape, f"Example {index}")


def _paths(source: Any) -> list[str]:
    places = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    if not all(isinstance(place, str | os.PathLike) for place in places):
        return []
    paths = []
    for place in map(os.fspath, places):
        if not os.path.exists(place):
            raise UserError(f"{as_text(place)} does not exist: check the path.")
        found = find_media(place) if os.path.isdir(place) else [place]
        if not found:
            raise UserError(f"{as_text(place)} holds no picture or video: check the path.")
        paths += found
    return paths

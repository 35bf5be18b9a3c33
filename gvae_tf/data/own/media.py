"""Finds users' pictures and videos, and reads them at a model's size."""

import itertools
import os
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data import video
from gvae_tf.data.own.names import as_text, counted, listed
from gvae_tf.data.own.picture_file import is_picture, read_picture
from gvae_tf.data.progress import progress_bar
from gvae_tf.data.resize import fit_one
from gvae_tf.data.walk import walk
from gvae_tf.threads import in_threads

# A file with one of these endings is reported if it is unreadable. Others count by their content.
PICTURES = (
    ".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".gif", ".avif",
    ".heic", ".heif",
)  # fmt: skip
VIDEOS = (".mp4", ".mov", ".avi", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".mts", ".3gp")
FILES_A_TASK = 16


def is_video(path: str) -> bool:
    return path.lower().endswith(VIDEOS)


def find_media(folder: str) -> list[str]:
    """The pictures and videos under `folder`, in order of name."""
    found = (
        path
        for path in walk(folder)
        if path.lower().endswith(PICTURES + VIDEOS) or (os.path.isfile(path) and is_picture(path))
    )
    return sorted(found, key=as_text)


class MediaReader:
    """Goes through `paths`, giving the index of the path, the number of the frame (None for a
    picture) and RGB pixels of `size`. It keeps the paths that are `unreadable`, whole or part."""

    def __init__(self, paths: Sequence[str], size: tuple[int, int], frame_step: int = 1) -> None:
        self._paths, self._size, self._frame_step = paths, size, frame_step
        self.unreadable: list[str] = []
        # Headers first, so that a picture past the limit is refused before the long part.
        self._is_picture = [os.path.isfile(path) and is_picture(path) for path in paths]

    def __iter__(self) -> Iterator[tuple[int, int | None, NDArray[np.uint8]]]:
        stills = progress_bar(self._stills(), total=len(self._paths), unit=" files")
        for index, (path, still) in enumerate(zip(self._paths, stills, strict=True)):
            if still is not None:
                yield index, None, still
            elif is_video(path) and os.path.isfile(path):
                yield from ((index, number, frame) for number, frame in self._frames(path))
            else:
                self.unreadable.append(path)

    def _stills(self) -> Iterator[NDArray[np.uint8] | None]:
        def read(indices: range) -> list[NDArray[np.uint8] | None]:
            pictures = (
                read_picture(self._paths[i]) if self._is_picture[i] else None for i in indices
            )
            return [None if image is None else fit_one(image, *self._size) for image in pictures]

        every = range(len(self._paths))
        tasks = (every[start : start + FILES_A_TASK] for start in every[::FILES_A_TASK])
        return itertools.chain.from_iterable(in_threads(read, tasks))

    def _frames(self, path: str) -> Iterator[tuple[int, NDArray[np.uint8]]]:
        whole = False
        try:
            for count, frame in enumerate(video.frames(path, "rgb24", self._frame_step)):
                whole = True
                yield count * self._frame_step, fit_one(frame, *self._size)
        except OSError:
            whole = False
        if not whole:
            self.unreadable.append(path)


def unreadable_note(names: Sequence[str], most: int | None = None) -> str:
    heic = any(name.lower().endswith((".heic", ".heif")) for name in names)
    return (
        f"{counted(len(names), 'file')} could not be read: {listed(names, most or len(names))}."
        + " Convert HEIC pictures to JPEG." * heic
    )

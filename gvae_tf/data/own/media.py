"""Finds users' pictures and videos, and reads them at a model's size."""

import contextlib
import itertools
import os
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data import video
from gvae_tf.data.own.boxes import cropped, file_of
from gvae_tf.data.own.names import as_text, counted, listed
from gvae_tf.data.own.picture_file import is_picture, lone_picture, pictures
from gvae_tf.data.resize import SHAPES_SAMPLED, fit_one
from gvae_tf.data.store import progress_bar
from gvae_tf.data.walk import walk
from gvae_tf.threads import in_threads

# A file with one of these endings is reported if it is unreadable. Others count by their content.
PICTURES = (
    ".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".gif", ".avif",
    ".heic", ".heif", ".hif",
)  # fmt: skip
VIDEOS = (".mp4", ".mov", ".avi", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".mts", ".3gp")
FILES_A_TASK = 16


def is_video(path: str) -> bool:
    return file_of(path).lower().endswith(VIDEOS)


def find_media(folder: str) -> list[str]:
    """The pictures and videos under `folder`, in order of name."""
    endings = PICTURES + VIDEOS
    found = (path for path in walk(folder) if path.lower().endswith(endings) or is_picture(path))
    return sorted(found, key=as_text)


def frames_of(
    path: str, step: int = 1, enough: int | None = None
) -> Iterator[tuple[int | None, NDArray[np.uint8]]]:
    """`pictures`, or the `video.frames` of a video, or nothing."""
    if is_picture(file := file_of(path)):
        frames = pictures(file, step)
    elif os.path.isfile(file) and is_video(file):
        frames = video.frames(file, step, enough)
    else:
        frames = iter(())
    return ((number, cropped(path, pixels)) for number, pixels in frames)


def some_shapes(paths: Sequence[str]) -> Iterator[tuple[int, ...]]:
    """Of the first picture in files from all over `paths`, where it can be read."""
    for path in paths[:: 1 + len(paths) // SHAPES_SAMPLED]:
        with contextlib.suppress(OSError, StopIteration):
            yield next(frames_of(path))[1].shape


class MediaReader:
    """Goes through `paths`, giving the index of the path, the number of the frame or page (None
    for a lone picture) and RGB pixels of `size`. It keeps the paths that are `unreadable`, whole
    or part. Of a long video it reads only `enough` frames, if that is set."""

    def __init__(
        self,
        paths: Sequence[str],
        size: tuple[int, int],
        frame_step: int = 1,
        enough: int | None = None,
    ) -> None:
        self._paths, self._size, self._frame_step, self._enough = paths, size, frame_step, enough
        self.unreadable: list[str] = []
        # Headers first, so that a picture past the limit is refused before the long part.
        self._is_picture = [is_picture(file_of(path)) for path in paths]

    def __iter__(self) -> Iterator[tuple[int, int | None, NDArray[np.uint8]]]:
        stills = progress_bar(self._stills(), total=len(self._paths), unit=" files")
        for index, still in enumerate(stills):
            if still is not None:
                yield index, None, still
            else:
                yield from ((index, number, frame) for number, frame in self._frames(index))

    def _stills(self) -> Iterator[NDArray[np.uint8] | None]:
        """Threads read the lone pictures. A file of many frames might not fit in memory."""

        def read(index: int) -> NDArray[np.uint8] | None:
            path = self._paths[index]
            pixels = lone_picture(file_of(path)) if self._is_picture[index] else None
            return None if pixels is None else fit_one(cropped(path, pixels), *self._size)

        every = range(len(self._paths))
        tasks = (every[start : start + FILES_A_TASK] for start in every[::FILES_A_TASK])
        return itertools.chain.from_iterable(in_threads(lambda task: list(map(read, task)), tasks))

    def _frames(self, index: int) -> Iterator[tuple[int | None, NDArray[np.uint8]]]:
        path, whole = self._paths[index], False
        try:
            for number, frame in frames_of(path, self._frame_step, self._enough):
                whole = True
                yield number, fit_one(frame, *self._size)
        except OSError:
            whole = False
        if not whole:
            self.unreadable.append(path)


def unreadable_note(names: Sequence[str], most: int | None = None) -> str:
    return f"{counted(len(names), 'file')} could not be read: {listed(names, most or len(names))}."

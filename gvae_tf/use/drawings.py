"""Swaps as a picture file, or as an animation."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.pictures import Grid, mosaic
from gvae_tf.files import replacing
from gvae_tf.report.rendering import as_pillow

FRAMES_BETWEEN = 8
MILLISECONDS = 70
SMALLEST_CELL = 128


def moving(coder: Coder, contents: NDArray[Any], poses: NDArray[Any], glide: bool) -> list[Grid]:
    """All `contents` go through the transformations of `poses`, which under `glide` are stills."""
    steps = FRAMES_BETWEEN if glide else 1
    content, path = coder.encode(contents).content, _loop(coder.encode(poses).transformation, steps)
    top = dict(enumerate(contents))
    return [
        Grid(coder.decode(content, pose[None, None]), top, _nearest(poses, frame, steps)[None])
        for frame, pose in enumerate(path)
    ]


def morphing(coder: Coder, contents: NDArray[Any], poses: NDArray[Any]) -> list[Grid]:
    """In each of `poses`, the content glides from one of `contents` to the next."""
    path = _loop(coder.encode(contents).content, FRAMES_BETWEEN)
    transformations, top = coder.encode(poses).transformation, dict(enumerate(poses))
    return [
        Grid(
            coder.decode(content[None, None], transformations),
            top,
            _nearest(contents, frame, FRAMES_BETWEEN)[None],
        )
        for frame, content in enumerate(path)
    ]


def _loop(codes: NDArray[Any], steps: int) -> NDArray[Any]:
    shares = np.arange(steps)[:, None] / steps
    path = codes[:, None] + shares * (np.roll(codes, -1, axis=0) - codes)[:, None]
    return path.reshape(-1, codes.shape[1])


def _nearest(images: NDArray[Any], frame: int, steps: int) -> NDArray[Any]:
    return images[(frame + steps // 2) // steps % len(images)]


def save_drawing(path: str | os.PathLike[str], frames: Grid | Sequence[Grid]) -> None:
    """One grid as a picture, or several as an animation, in the format of the path's ending."""
    first, *rest = map(_picture, [frames] if isinstance(frames, Grid) else frames)
    looping = {"save_all": True, "append_images": rest, "duration": MILLISECONDS, "loop": 0}
    with replacing(Path(path)) as partial:
        first.save(partial, None, **(looping if rest else {}))


def _picture(grid: Grid) -> Image.Image:
    scale = max(1, SMALLEST_CELL // max(grid.cells.shape[2:4]))
    pixels = mosaic(grid).repeat(scale, axis=0).repeat(scale, axis=1)
    return as_pillow(pixels)

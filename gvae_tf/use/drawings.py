"""Swaps as a picture file, or as an animation."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.pictures import Grid, posed
from gvae_tf.files import replacing
from gvae_tf.use.posing import Posing

FRAMES_BETWEEN = 8
MILLISECONDS = 70


def moving(coder: Coder, contents: NDArray[Any], posing: Posing, glide: bool) -> list[Grid]:
    """All `contents` go through the poses, which under `glide` are stills."""
    steps, poses = FRAMES_BETWEEN if glide else 1, posing.pictures
    still = posed(coder, contents, _loop(posing.codes(contents), steps))
    return [
        Grid(row[None], still.top, None if poses is None else _nearest(poses, frame, steps)[None])
        for frame, row in enumerate(still.cells)
    ]


def morphing(coder: Coder, contents: NDArray[Any], poses: NDArray[Any]) -> list[Grid]:
    """In each of `poses`, the content glides from one of `contents` to the next."""
    path = _loop(coder.encode(contents).content, FRAMES_BETWEEN)
    transformations, top = coder.transformations(poses), dict(enumerate(poses))
    return [
        Grid(
            coder.decode(content[None, None], transformations),
            top,
            _nearest(contents, frame, FRAMES_BETWEEN)[None],
        )
        for frame, content in enumerate(path)
    ]


def _loop(codes: NDArray[Any], steps: int) -> NDArray[Any]:
    """Along the first axis, and back to the start."""
    change = np.roll(codes, -1, axis=0) - codes
    path = np.stack([codes + change * step / steps for step in range(steps)], axis=1)
    return path.reshape(-1, *codes.shape[1:])


def _nearest(images: NDArray[Any], frame: int, steps: int) -> NDArray[Any]:
    return images[(frame + steps // 2) // steps % len(images)]


def save_drawing(path: str | os.PathLike[str], frames: Grid | Sequence[Grid]) -> None:
    """One grid as a picture, or several as an animation, in the format of the path's ending."""
    first, *rest = map(Grid.picture, [frames] if isinstance(frames, Grid) else frames)
    looping = {"save_all": True, "append_images": rest, "duration": MILLISECONDS, "loop": 0}
    with replacing(Path(path)) as partial:
        first.save(partial, None, **(looping if rest else {}))

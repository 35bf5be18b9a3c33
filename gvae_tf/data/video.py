"""Decodes video files."""

import contextlib
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray


def grey_frames(path: Path) -> list[NDArray[np.uint8]]:
    """The frames `[H, W]` up to the first that does not decode; none if the file is no video."""
    frames = []
    with contextlib.suppress(av.FFmpegError, IndexError), av.open(str(path.absolute())) as video:
        for frame in video.decode(video=0):
            frames.append(frame.to_ndarray(format="gray").astype(np.uint8))
    return frames

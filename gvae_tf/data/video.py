"""Decodes video files."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

# A playlist under a video's name could name other files or addresses to read.
CONTAINERS = "avi,mov,matroska,mpeg,mpegts,mpegvideo,asf,flv,ogg,h264,hevc,m4v,gif"


def frames(path: str | Path, pixel_format: str, step: int = 1) -> Iterator[NDArray[np.uint8]]:
    """Every `step`th frame, upright.

    Raises:
        OSError: at the first frame that does not decode, or if the file is no video.
    """
    options = {"format_whitelist": CONTAINERS}
    try:
        with av.open(os.path.abspath(path), options=options, metadata_errors="replace") as video:
            for number, frame in enumerate(video.decode(video=0)):
                if number % step == 0:
                    pixels = frame.to_ndarray(format=pixel_format).astype(np.uint8, copy=False)
                    yield np.rot90(pixels, round(frame.rotation / 90))
    except (av.FFmpegError, IndexError) as error:
        raise OSError(f"{path} does not decode") from error


def grey_frames(path: Path) -> list[NDArray[np.uint8]]:
    """The frames `[H, W]` up to the first that does not decode; none if the file is no video."""
    decoded: list[NDArray[np.uint8]] = []
    with contextlib.suppress(OSError):
        decoded.extend(frames(path, "gray"))
    return decoded

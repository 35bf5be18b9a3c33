"""Decodes video files."""

import bisect
import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.sidedata.sidedata import Type
from numpy.typing import NDArray

from gvae_tf.config.kinds import LARGEST_SIDE
from gvae_tf.data.coded_colours import Coding, as_srgb
from gvae_tf.data.stated_length import stated_bytes

# A playlist under a video's name could name other files or addresses to read.
CONTAINERS = "avi,mov,matroska,mpeg,mpegts,mpegvideo,asf,flv,ogg,h264,hevc,m4v,gif"
# Their headers state the time at which the last packet ends. MP4's edit lists may state any.
TIMED_CONTAINERS = ("avi", "matroska,webm", "asf")
LEAST_PLAYED = 0.9
# Converting colours is slow, so those frames are first scaled down to this.
CONVERTED_SIDE = 2 * LARGEST_SIDE
MOST_STRETCH = 8
# In fewer frames, seeking saves little.
LONG_VIDEO = 2000


def frames(
    path: str | Path, step: int = 1, enough: int | None = None
) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """Every `step`th frame's number, and its RGB pixels as a player shows them. Of a long video, it
    gives only `enough` frames if that is set, and they are evenly spread.

    Raises:
        OSError: after the frames that decode, if the file is damaged, cut short or no video.
    """
    times, keys = _frame_times(path) if enough else ([], [])
    with _opened(path) as video:
        aspect, matrix = video.streams.video[0].sample_aspect_ratio, None
        found: Iterator[tuple[int, av.VideoFrame]] = enumerate(_all_frames(video, path))
        if enough and len(times) > LONG_VIDEO:
            found = _sought(video, times, keys, enough)
        for number, frame in found:
            if matrix is None:
                matrix = _display_matrix(frame)
            if number % step == 0 and not frame.is_corrupt:
                yield number, _displayed(_rgb(frame, float(aspect or 1)), matrix)


def _frame_times(path: str | Path) -> tuple[list[int], list[int]]:
    """Of all frames and of the key frames, from the packets, which are not decoded."""
    with _opened(path) as video:
        shown = (one for one in video.demux(video=0) if not one.is_discard)
        packets = sorted((one.pts, one.is_keyframe) for one in shown if one.pts is not None)
    return [time for time, _ in packets], [time for time, is_key in packets if is_key]


def _sought(
    video: InputContainer, times: list[int], keys: list[int], count: int
) -> Iterator[tuple[int, av.VideoFrame]]:
    """A frame from the first half of each of `count` equal parts: a key frame if it has one."""
    stream, reached = video.streams.video[0], times[0]
    decoded = video.decode(stream)
    for part in range(count):
        start, middle = (times[int((part + half) * len(times) / count)] for half in (0, 0.5))
        if part and bisect.bisect(keys, middle) > bisect.bisect(keys, reached):
            video.seek(middle, stream=stream)
            decoded = video.decode(stream)
        for frame in decoded:
            if frame.pts is not None and frame.pts >= start:
                yield bisect.bisect_left(times, reached := frame.pts), frame
                break


def grey_frames(path: Path) -> list[NDArray[np.uint8]]:
    """The stored frames `[H, W]` up to the first that does not decode; none if it is no video."""
    decoded: list[NDArray[np.uint8]] = []
    with contextlib.suppress(OSError), _opened(path) as video:
        for frame in video.decode(video=0):
            decoded.append(frame.to_ndarray(format="gray").astype(np.uint8, copy=False))
    return decoded


@contextlib.contextmanager
def _opened(path: str | Path) -> Iterator[InputContainer]:
    options = {"format_whitelist": CONTAINERS}
    try:
        with av.open(os.path.abspath(path), options=options) as video:
            yield video
    except (av.FFmpegError, IndexError, ValueError) as error:
        raise OSError(f"{path} does not decode") from error


def _all_frames(video: InputContainer, path: str | Path) -> Iterator[av.VideoFrame]:
    """FFmpeg hides damage and ends quietly where the data does, so this raises OSError then."""
    stream, damaged, played = video.streams.video[0], False, 0.0
    for packet in video.demux():
        # Sound may go on after the last frame.
        if (time := packet.dts if packet.pts is None else packet.pts) is not None:
            played = max(played, float((time + (packet.duration or 1)) * packet.time_base))
        if packet.stream is stream:
            damaged |= packet.is_corrupt
            for frame in stream.decode(packet):
                damaged |= frame.is_corrupt
                yield frame
    if (stated := stated_bytes(path)) is not None:
        damaged |= stated > os.path.getsize(path)
        # A download that stops may leave a file of full size that ends in zeros.
        if video.format.name in TIMED_CONTAINERS:
            damaged |= played < LEAST_PLAYED * (video.duration or 0) / av.time_base
    if damaged:
        raise OSError(f"{path} is damaged or cut short")


def _rgb(frame: av.VideoFrame, pixel_aspect: float) -> NDArray[np.uint8]:
    width, height = frame.width, frame.height
    if 1 / MOST_STRETCH <= pixel_aspect <= MOST_STRETCH:
        width = max(1, round(width * pixel_aspect))
    coding = Coding(frame.color_primaries, frame.color_trc)
    if coding.is_plain:
        pixels = frame.to_ndarray(format="rgb24", width=width, height=height)
        return pixels.astype(np.uint8, copy=False)
    scale = min(1, CONVERTED_SIDE / max(width, height))
    width, height = (max(1, round(side * scale)) for side in (width, height))
    return as_srgb(frame.to_ndarray(format="rgb48le", width=width, height=height), coding)


def _display_matrix(frame: av.VideoFrame) -> NDArray[np.int64]:
    """The point (x, y) of a frame is shown at (x, y) times this."""
    stated = frame.side_data.get(Type.DISPLAYMATRIX)
    if stated is None:
        return np.eye(2, dtype=np.int64)
    return np.frombuffer(bytes(stated), np.int32).reshape(3, 3)[:2, :2].astype(np.int64)


def _displayed(pixels: NDArray[np.uint8], matrix: NDArray[np.int64]) -> NDArray[np.uint8]:
    """Mirrored, and turned by the nearest quarter turn."""
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        pixels, matrix = pixels.swapaxes(0, 1), matrix[::-1]
    across, down = (-1 if scale < 0 else 1 for scale in matrix.diagonal())
    return pixels[::down, ::across]

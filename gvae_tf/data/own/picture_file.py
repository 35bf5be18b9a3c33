"""Reads a picture however it was saved."""

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.data.own import pillow_picture, png_file, tiff_file
from gvae_tf.data.own.colour_profiles import as_image
from gvae_tf.data.own.names import as_text
from gvae_tf.data.own.pillow_picture import Frames, orientation
from gvae_tf.data.own.stored_picture import MOST_PIXELS, StoredPicture
from gvae_tf.errors import UserError

# A smaller file that states too many pixels more likely has a damaged header.
LEAST_LARGE_BYTES = MOST_PIXELS // 1000
# Of these, a Pillow image may hold less than its file: fewer bits, or not the colours' codes.
PARTLY_HELD = ("PNG", "TIFF", "PPM", "AVIF")
MODES = ("L", "LA", "RGB", "RGBA")


def is_picture(path: str) -> bool:
    """By its header alone. Refuses one of more than `MOST_PIXELS`."""
    # Opening a named pipe would wait for ever.
    if os.path.isfile(path):
        with contextlib.suppress(OSError), _decoding(path) as file:
            _reader(file).check_header(file)
            return True
    return False


def pictures(path: str, step: int = 1) -> Iterator[tuple[int | None, NDArray[np.uint8]]]:
    """Every `step`th page or frame: its number (None for a lone picture), and upright sRGB.

    Raises:
        OSError: after the sound frames, if the file is damaged or no picture.
    """

    def decoded() -> Frames:
        with _decoding(path) as file:
            yield from _reader(file).frames(file, step)

    return ((number, picture.shown(as_text(path))) for number, picture in decoded())


def read_picture(path: str) -> NDArray[np.uint8] | None:
    """The first of `pictures`, `[H, W, 3]`; None if the file is unreadable."""
    with contextlib.suppress(OSError):
        return next(pictures(path))[1]
    return None


def picture_in_mode(path: Path, mode: str) -> NDArray[np.uint8]:
    """As Pillow's L, RGB or RGBA, for a built-in data set, which cannot do without it."""
    try:
        with _decoding(str(path)) as file:
            pixels = _first(file).with_alpha(str(path))
    except OSError as error:
        raise UserError(f"{path} is not a readable picture: fetch it again.") from error
    return np.asarray(as_image(pixels, MODES[pixels.shape[2] - 1]).convert(mode))


def lone_picture(path: str) -> NDArray[np.uint8] | None:
    """None if the file is unreadable, or has several pages or frames."""
    try:
        number, pixels = next(pictures(path))
    except OSError:
        return None
    return pixels if number is None else None


def image_pixels(image: Image.Image, what: str) -> NDArray[np.uint8]:
    """A Pillow image's current frame, as `pictures` gives it from the file."""
    try:
        picture = _from_its_file(image) or pillow_picture.stored(image)
    except Exception as error:  # As in `_decoding`.
        raise UserError(
            f"{what} is a Pillow image that is closed or damaged: give an open one, or its path."
        ) from error
    if not picture.values.size:
        raise UserError(f"{what} has no pixels: leave it out.")
    return picture.shown(what)


def _from_its_file(image: Image.Image) -> StoredPicture | None:
    """None if the image holds as much as its file, has none, or has been changed since."""
    is_tiff = image.format == "TIFF"
    if image.format not in PARTLY_HELD or (getattr(image, "is_animated", False) and not is_tiff):
        return None
    with contextlib.suppress(Exception), _reopened(image) as file:
        # Pillow clears the tiles when it loads the pixels, which any change does first.
        if not getattr(image, "tile", None):
            with Image.open(getattr(image, "filename", "") or file, formats=PARTLY_HELD) as fresh:
                fresh.seek(image.tell())
                if _held(fresh) != _held(image):
                    return None
        return tiff_file.page(file, image.tell()) if is_tiff else _first(file)
    return None


def _reopened(image: Image.Image) -> IO[bytes]:
    if (file := getattr(image, "fp", None)) is None or file.closed:
        return open(getattr(image, "filename", ""), "rb")
    # A copy, since Pillow reads on from where its file stands.
    if isinstance(file, io.BytesIO):
        return io.BytesIO(file.getvalue())
    return open(file.name, "rb")


def _held(image: Image.Image) -> tuple[object, ...]:
    pixels, turn = image.tobytes(), orientation(image)
    return pixels, turn, image.size, image.mode, image.getpalette(), image.info.get("icc_profile")


def _first(file: IO[bytes]) -> StoredPicture:
    return next(_reader(file).frames(file, 1))[1]


def _reader(file: IO[bytes]) -> ModuleType:
    """Each has `check_header` and `frames`."""
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    if start.startswith(png_file.SIGNATURE):
        return png_file
    return tiff_file if start.startswith(tiff_file.SIGNATURES) else pillow_picture


@contextlib.contextmanager
def _decoding(path: str) -> Iterator[IO[bytes]]:
    """Decoders raise errors of nearly every kind on damaged files, so all become OSError."""
    try:
        with open(path, "rb") as file:
            yield file
    except Image.DecompressionBombError as error:
        if os.path.getsize(path) < LEAST_LARGE_BYTES:
            raise OSError(f"{path} is damaged") from error
        raise UserError(
            f"{as_text(path)} has more than {MOST_PIXELS // 10**6} million pixels: "
            "scale it down or move it away."
        ) from error
    except Exception as error:
        raise OSError(f"{path} does not decode") from error

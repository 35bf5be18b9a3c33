"""Reads a picture however it was saved."""

import io
import struct
import warnings

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps

from gvae_tf.data.own.names import as_text
from gvae_tf.data.pixel_values import as_rgb
from gvae_tf.errors import UserError

MOST_PIXELS = 150_000_000
# Pillow's other formats include some that run outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "PPM", "GIF", "AVIF")
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, struct.error, ImageCms.PyCMSError)

# MOST_PIXELS is the limit here, and faults in the metadata do the pixels no harm.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")


def is_picture(path: str) -> bool:
    """By its header alone. Refuses one of more than `MOST_PIXELS`."""
    try:
        with Image.open(path, formats=FORMATS) as picture:
            too_large = picture.width * picture.height > MOST_PIXELS
    except Image.DecompressionBombError:
        too_large = True
    except DAMAGE:
        return False
    if too_large:
        raise UserError(
            f"{as_text(path)} has more than {MOST_PIXELS // 10**6} million pixels: "
            "scale it down or move it away."
        )
    return True


def read_picture(path: str) -> NDArray[np.uint8] | None:
    """Upright RGB, `[H, W, 3]`; None if the file is unreadable."""
    try:
        with Image.open(path, formats=FORMATS) as picture:
            picture.load()
            ImageOps.exif_transpose(picture, in_place=True)
            values = _values(picture)
    except DAMAGE:
        return None
    return as_rgb(values, as_text(path))


def _values(picture: Image.Image) -> NDArray[np.generic]:
    if picture.mode.startswith(("I", "F")):
        # Pillow's own conversion clips these at 255. It holds a 16-bit PGM in 32 bits.
        values = np.asarray(picture)
        if (clear := picture.info.get("transparency")) is not None:
            return np.dstack([values, (values != clear) * np.uint16(65535)])
        return (
            values.astype(np.uint16) if (picture.mode, picture.format) == ("I", "PPM") else values
        )
    if picture.mode == "CMYK" and (profile := picture.info.get("icc_profile")):
        inks, screen = ImageCms.getOpenProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
        return np.asarray(ImageCms.profileToProfile(picture, inks, screen, outputMode="RGB"))
    return np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))

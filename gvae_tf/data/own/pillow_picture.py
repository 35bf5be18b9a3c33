"""Pictures that Pillow decodes."""

import contextlib
import dataclasses
import io
import os
import re
import struct
import warnings
from collections.abc import Iterator
from typing import IO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image
from PIL.JpegImagePlugin import JpegImageFile

from gvae_tf.data.coded_colours import Coding
from gvae_tf.data.own.stored_picture import StoredPicture, check_size
from gvae_tf.data.pixel_values import depth
from gvae_tf.data.stated_length import mp4_bytes

# Pillow's other formats include some that run outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "PPM", "GIF", "AVIF", "HEIF")
# The further images of a phone's JPEG or HEIC are depth maps, gain maps and previews.
ANIMATIONS = ("PNG", "WEBP", "GIF", "AVIF")
AVIF_CODING = re.compile(rb"colrnclx\0(.)\0(.)", re.DOTALL)
ZEROS, JPEG_END = bytes(32), b"\xff\xd9"
GREY_FORM = {b"P6": b"P5", b"P3": b"P2"}
ORIENTATION_TAG, ENTRY_BYTES, SHORT, LONG = 0x0112, 12, 3, 4  # Of EXIF.
BYTE_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}

Frames = Iterator[tuple[int | None, StoredPicture]]

pillow_heif.register_heif_opener()
# The limit of pixels is our own, and faults in the metadata do the pixels no harm.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(\w+ImagePlugin|Image$)")


def opened(file: IO[bytes]) -> Image.Image:
    image = Image.open(file, formats=FORMATS)
    check_size(*image.size)
    return image


# Opening reads the header alone.
check_header = opened


def frames(file: IO[bytes], step: int) -> Frames:
    """The number is None unless the file is an animation."""
    image = opened(file)
    if _ends_in_zeros(image, file):
        raise OSError("The end is missing")
    if image.format == "PPM":
        yield None, _netpbm(image, file)
        return
    coding = _avif_coding(file) if image.format == "AVIF" else None
    count = getattr(image, "n_frames", 1) if image.format in ANIMATIONS else 1
    if count == 1:
        yield None, stored(image, coding)
        return
    # An animated PNG may start with a stand-in for programs that show no animation.
    first = int(image.info.get("default_image", 0))
    for index in range(first, count, step):
        image.seek(index)
        yield index - first, stored(image, coding)
    file.seek(0)
    if image.format == "GIF" and not file.read().rstrip(b"\0\r\n").endswith(b"\0;"):
        raise OSError("The GIF has no end mark")


def stored(image: Image.Image, coding: Coding | None = None) -> StoredPicture:
    """The current frame."""
    image.load()
    info, mode = image.info, image.mode
    if mode.startswith(("I", "F")):
        # Pillow's own conversion clips these at 255.
        values = np.asarray(image)
        if (clear := info.get("transparency")) is not None:
            values = np.dstack([values, (values != clear) * np.uint16(65535)])
    else:
        plain = "L" if mode in ("1", "L", "LA", "La") else "RGB"
        plain = mode if mode == "CMYK" else plain + "A" * image.has_transparency_data
        values = np.asarray(image if mode == plain else image.convert(plain))
    if nclx := info.get("nclx_profile"):
        coding = Coding(nclx["color_primaries"], nclx["transfer_characteristics"])
    profile = info.get("icc_profile")
    return StoredPicture(
        np.atleast_3d(values),
        # libheif scales deep grey to 16 bits.
        bits=16 if "bit_depth" in info else None,
        profile=profile if isinstance(profile, bytes) else None,
        coding=coding,
        turn=orientation(image),
        is_cmyk=mode == "CMYK",
    )


def _ends_in_zeros(image: Image.Image, file: IO[bytes]) -> bool:
    """As a download that stopped does. These decoders would draw the zeros without a word."""
    if image.format not in ("JPEG", "MPO", "AVIF", "HEIF"):
        return False
    file.seek(max(0, file.seek(0, os.SEEK_END) - len(ZEROS)))
    if file.read() != ZEROS:
        return False
    file.seek(0)
    data = file.read()
    if isinstance(image, JpegImageFile):
        # A thumbnail in the metadata has an end mark of its own.
        return JPEG_END not in data[sum(4 + len(segment) for _, segment in image.applist) :]
    # Padding may follow the pixels' box, and metadata may end it.
    blocks = (image.info.get(name) or b"" for name in ("exif", "xmp"))
    is_metadata = any(block.endswith(ZEROS) for block in blocks)
    return data[: mp4_bytes(file)].endswith(ZEROS) and not is_metadata


def _avif_coding(file: IO[bytes]) -> Coding | None:
    """Pillow does not pass it on."""
    file.seek(0)
    found = AVIF_CODING.search(file.read().partition(b"mdat")[0])
    return Coding(*map(ord, found.groups())) if found else None


def _netpbm(image: Image.Image, file: IO[bytes]) -> StoredPicture:
    """Pillow scales by the header's white, which declares a depth unless it is 65535."""
    decoder, _, offset, arguments = image.tile[0]  # type: ignore[attr-defined]
    if arguments[-1] != 65535 and decoder != "raw":
        return dataclasses.replace(stored(image), bits=16)
    if decoder == "raw" or image.mode != "RGB":
        return stored(image)
    # Pillow keeps 16 bits of grey only, so colour is read as grey of three times the width.
    file.seek(0)
    data = file.read()
    header = b"%s %d %d 65535\n" % (GREY_FORM[data[:2]], 3 * image.width, image.height)
    values = np.asarray(opened(io.BytesIO(header + data[offset:])), np.uint16)
    values = values.reshape(image.height, image.width, 3)
    # Netpbm rounds to the nearest level.
    return StoredPicture(np.round(values / 257).astype(np.uint8) if depth(values) == 16 else values)


def orientation(image: Image.Image) -> int:
    """EXIF's 1 to 8, or else XMP's."""
    # Broken EXIF raises errors of many kinds.
    with contextlib.suppress(Exception):
        return _usual_tag(image.info["exif"])
    with contextlib.suppress(Exception):
        return int(image.getexif()[ExifTags.Base.Orientation])
    return 1


def _usual_tag(exif: bytes) -> int:
    """Pillow gives up at a broken entry, and so loses the turn that comes after it."""
    exif = exif.removeprefix(b"Exif\0\0")
    order = BYTE_ORDERS[exif[:4]]
    (directory,) = struct.unpack_from(order + "I", exif, 4)
    (entries,) = struct.unpack_from(order + "H", exif, directory)
    for at in range(directory + 2, directory + 2 + entries * ENTRY_BYTES, ENTRY_BYTES):
        tag, kind, count, value = struct.unpack_from(order + "HHI4s", exif, at)
        if tag == ORIENTATION_TAG and kind in (SHORT, LONG) and count == 1:
            return struct.unpack_from(order + ("H" if kind == SHORT else "I"), value)[0]
    raise KeyError(ORIENTATION_TAG)

"""The turn that a picture's metadata states."""

import contextlib
import struct

from PIL import ExifTags, Image

ORIENTATION_TAG, ENTRY_BYTES = 0x0112, 12
BYTE_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
SHORT, LONG = 3, 4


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

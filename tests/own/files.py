"""Users' files, made up."""

import io
import struct
import zlib

import av
import numpy as np
from PIL import Image


def picture(seed=0, size=(24, 16)):
    """Smooth, so that lossy formats keep it."""
    corners = np.random.default_rng(seed).integers(256, size=(2, 3, 3), dtype=np.uint8)
    return Image.fromarray(corners).resize(size, Image.Resampling.BICUBIC)


def save(path, image=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (image or picture(list(path.name.encode(errors="replace")))).save(path, **options)
    return path


def encoded(image, kind, **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def exif(orientation, endian=">"):
    tags = Image.Exif()
    tags.endian = endian
    tags[0x010F], tags[0x0112] = "a camera", orientation
    return tags


def with_alpha(image):
    image = image.copy()
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    return image


def png(values, size=None, **chunks):
    """Of 16 bits, from `[H, W, 1 to 4]`. Its header may claim another `size`."""
    height, width, channels = values.shape
    kind = [0, 4, 2, 6][channels - 1]
    header = struct.pack(">IIBBBBB", *(size or (width, height)), 16, kind, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in values))
    file = b"\x89PNG\r\n\x1a\n"
    for name, body in {"IHDR": header, **chunks, "IDAT": rows, "IEND": b""}.items():
        named = name.encode() + body
        file += struct.pack(">I", len(body)) + named + struct.pack(">I", zlib.crc32(named))
    return file


def groups(folder, sizes, prefix="group"):
    for group, size in enumerate(sizes):
        for member in range(size):
            save(folder / f"{prefix}{group}" / f"{member}.png", picture([group, member]))
    return folder


def table_of(folder, header, rows):
    """A CSV file with a different picture for each row, whose path is the first cell."""
    for number in range(len(rows)):
        save(folder / f"{number:02}.png", picture(number))
    lines = [f"path,{header}", *(f"{number:02}.png,{row}" for number, row in enumerate(rows))]
    (folder / "list.csv").write_text("\n".join(lines))
    return folder / "list.csv"


def video(path, frames, rotation=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", 25)
        stream.height, stream.width = frames[0].shape[:2]
        stream.bit_rate = 10**7
        if rotation:
            stream.set_display_rotation(rotation)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return path


def fading(count):
    return [np.full((16, 32, 3), 10 * number, np.uint8) for number in range(count)]

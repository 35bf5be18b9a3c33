"""TIFF files, whose pages are frames."""

import dataclasses
import logging
import re
from typing import IO, Any

import imagecodecs
import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from gvae_tf.data.own.colour_profiles import as_image
from gvae_tf.data.own.pillow_picture import Frames
from gvae_tf.data.own.stored_picture import StoredPicture, check_size, upright
from gvae_tf.data.pixel_values import depth, top_byte

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
CHANNELS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.ICCLAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
XMP_TURN = re.compile(rb'tiff:Orientation(?:="|>)([0-9])')
MOST_SAMPLES = 8

logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def check_header(file: IO[bytes]) -> None:
    with _opened(file) as tiff:
        check_size(tiff.pages.first.imagewidth, tiff.pages.first.imagelength)


def frames(file: IO[bytes], step: int) -> Frames:
    """Thumbnails and masks are not frames. The number is None if there is only one."""
    with _opened(file) as tiff:
        pages = (tiff.pages.get(index).aspage() for index in range(len(tiff.pages)))
        indices = [i for i, p in enumerate(pages) if not (p.is_reduced or p.is_mask)] or [0]
        is_whole = _is_whole(tiff)
        for number in range(0, len(indices), step):
            is_lone = is_whole and len(indices) == 1
            yield None if is_lone else number, _stored(tiff, indices[number], file)
        if not is_whole:
            raise OSError("Pages are missing")


def page(file: IO[bytes], index: int) -> StoredPicture:
    with _opened(file) as tiff:
        return _stored(tiff, index, file)


def _opened(file: IO[bytes]) -> tifffile.TiffFile:
    """As plain pages: some microscopes' conventions would have tifffile guess where they lie."""
    return tifffile.TiffFile(file, offset=0, is_scanimage=False, is_lsm=False, is_ndpi=False)


def _is_whole(tiff: tifffile.TiffFile) -> bool:
    """tifffile stops quietly at a link that leads to no page."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    if any(tiff.filehandle.read(tiff.tiff.offsetsize)):
        return False
    # ImageJ lists only the first page of a stack of over 4 GiB.
    stated = re.match(r"ImageJ=.*\nimages=(\d+)", tiff.pages.first.description)
    return not stated or int(stated[1]) <= len(tiff.pages)


def _stored(tiff: tifffile.TiffFile, index: int, file: IO[bytes]) -> StoredPicture:
    page = tiff.pages.get(index).aspage()
    check_size(page.imagewidth, page.imagelength)
    check_size(page.tilewidth, page.tilelength)
    kind, profile = PHOTOMETRIC(page.photometric), page.iccprofile
    picture = StoredPicture(
        _samples(page, index, file),
        bits=_declared_depth(page),
        profile=profile if isinstance(profile, bytes) else None,
        turn=_turn(page),
        is_cmyk=kind == PHOTOMETRIC.SEPARATED,
        is_negative=kind == PHOTOMETRIC.MINISWHITE,
        is_premultiplied=page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,),
    )
    values, bits = picture.values, page.bitspersample
    colours, alpha = np.split(values, [CHANNELS[kind]], axis=2)
    if kind == PHOTOMETRIC.PALETTE:
        palette = np.asarray(page.colormap).T
        colours = top_byte(palette, depth(palette, 8))[colours[..., 0].astype(np.intp)]
    elif kind in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB):
        # Pillow takes a and b signed, as CIELAB has them.
        signs = np.array([0, 128, 128], np.uint8) * (kind == PHOTOMETRIC.ICCLAB)
        colours = np.asarray(as_image(top_byte(colours, bits) ^ signs, "LAB").convert("RGB"))
    elif kind == PHOTOMETRIC.SEPARATED and values.dtype == np.uint16:
        # Little ink is a light picture, and no sign of a lower depth.
        return dataclasses.replace(picture, values=top_byte(values, bits))
    elif values.dtype == np.uint8 and bits < 8:
        scaled = np.round(values * np.float32(255 / (2**bits - 1)))
        return dataclasses.replace(picture, values=scaled.astype(np.uint8))
    else:
        return picture
    alpha = top_byte(alpha, max(8, bits))
    return dataclasses.replace(picture, values=np.dstack([colours, alpha]))


def _samples(page: tifffile.TiffPage, index: int, file: IO[bytes]) -> NDArray[Any]:
    """`[H, W, C]`: the colours, and any alpha."""
    channels = CHANNELS[PHOTOMETRIC(page.photometric)]
    has_alpha = page.extrasamples[:1] != (EXTRASAMPLE.UNSPECIFIED,)
    has_bands = channels == 1 and page.samplesperpixel > 1 + has_alpha
    if has_bands or page.imagedepth > 1 or not channels <= page.samplesperpixel <= MOST_SAMPLES:
        raise OSError("The samples are no picture's")
    is_ycbcr = page.photometric == PHOTOMETRIC.YCBCR
    if is_ycbcr and (page.compression != COMPRESSION.JPEG or page.planarconfig != 1):
        # tifffile leaves these as YCbCr. libtiff converts them, and does a turn's mirroring.
        file.seek(0)
        rgb = imagecodecs.tiff_decode(file.read(), index=index, asrgb=True)[..., :3]
        return upright(rgb, (page.tags.valueof("Orientation", 1) - 1) % 4 + 1)
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    if not planes.size or planes.dtype.kind not in "buif":
        raise OSError("The samples are no picture's")
    values = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    return values[..., : channels + has_alpha]


def _declared_depth(page: tifffile.TiffPage) -> int | None:
    if page.bitspersample not in (8, 16, 32, 64):
        return max(8, page.bitspersample)
    # The tag may also hold the highest value that occurs, or its default of the type's highest.
    highest = np.ravel(page.tags.valueof("MaxSampleValue", 0))[:1].tolist()
    return next((bits for bits in (8, 10, 12, 14) if highest == [2**bits - 1]), None)


def _turn(page: tifffile.TiffPage) -> int:
    turn, xmp = page.tags.valueof("Orientation"), page.tags.valueof("XMP")
    if turn is None and isinstance(xmp, bytes) and (found := XMP_TURN.search(xmp)):
        return int(found[1])
    return turn if isinstance(turn, int) else 1

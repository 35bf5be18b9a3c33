"""Brings pixels to sRGB by their ICC profile."""

import functools
import io
import itertools

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

MODES = {1: "L", 3: "RGB", 4: "CMYK"}
# A profile is judged by what it makes of these colours: the greys, then a grid of all hues.
GREYS = np.arange(0, 256, 15, dtype=np.uint8)
PROBE = np.array([*zip(*[GREYS] * 3, strict=True), *itertools.product(GREYS[1::2], repeat=3)])
# The many profiles of sRGB differ by rounding: on average by less than this many levels.
SRGB_TOLERANCE = 0.5
# A sound profile keeps the greys in order, from darker than this to lighter.
DARKEST_WHITE = 200


def apply_profile(colours: NDArray[np.uint8], profile: bytes) -> NDArray[np.uint8] | None:
    """RGB from `[H, W, C]` of grey, RGB or CMYK.

    None if the profile is sRGB's, broken, or for another kind of picture.
    """
    mode = MODES[colours.shape[2]]
    if (transform := _transform(profile, mode)) is None:
        return None
    if mode == "L":
        levels = np.arange(256, dtype=np.uint8).reshape(1, -1, 1)
        return _applied(transform, levels)[0][colours[..., 0]]
    return _applied(transform, colours)


@functools.lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    is_ink = mode == "CMYK"
    intent = ImageCms.Intent.PERCEPTUAL if is_ink else ImageCms.Intent.RELATIVE_COLORIMETRIC
    # LittleCMS's shortcut for grey is coarse in the shadows.
    flags = ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE
    try:
        source = ImageCms.getOpenProfile(io.BytesIO(profile))
        screen = ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(source, screen, mode, "RGB", intent, flags)
    except ImageCms.PyCMSError:
        return None
    if is_ink:
        return transform
    probe = GREYS[:, None] if mode == "L" else PROBE
    shown = _applied(transform, probe[None])[0].astype(int)
    greys = shown[: len(GREYS)].min(axis=1)
    is_sound = greys[0] < DARKEST_WHITE <= greys[-1] and (np.diff(greys) >= 0).all()
    return transform if is_sound and np.abs(shown - probe).mean() >= SRGB_TOLERANCE else None


def _applied(
    transform: ImageCms.ImageCmsTransform, colours: NDArray[np.uint8]
) -> NDArray[np.uint8]:
    return np.asarray(transform.apply(as_image(colours, transform.input_mode)))


def as_image(values: NDArray[np.uint8], mode: str) -> Image.Image:
    return Image.frombytes(
        mode, (values.shape[1], values.shape[0]), np.ascontiguousarray(values).data
    )

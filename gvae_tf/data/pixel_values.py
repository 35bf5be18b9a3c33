"""Brings pixel values of any type to 8-bit RGB or grey."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.resize import over_grey, to_grey
from gvae_tf.errors import UserError

# Resampling leaves floats a little outside their range.
SLACK = 0.5 / 255
# 8 bits are widened to 16 by this factor, which marks even a dark picture as one of full range.
WIDENING = 257


def depth(values: NDArray[Any], declared: int | None = None) -> int:
    """The bits that unsigned `values` use. Cameras store 8 to 14 in 16, and seldom say so.

    Values beyond the `declared` depth have been scaled to fill their type.
    """
    highest, stored = int(values.max()), 8 * values.itemsize
    if declared:
        return declared if highest < 2**declared else stored
    bits = max(8, highest.bit_length() + highest.bit_length() % 2)
    is_widened = 8 < bits < 16 and not (values % WIDENING).any()
    return 16 if is_widened else bits


def as_bytes(values: NDArray[Any], what: str, bits: int | None = None) -> NDArray[np.uint8]:
    """`[H, W, C]`. uint16 spans its `depth`, floats and bools 0..1, and other integers 0..255."""
    if values.dtype == np.uint8:
        return values
    if (values.dtype.kind, values.itemsize) == ("u", 2):
        if values.shape[2] not in (2, 4):
            return top_byte(values, depth(values, bits))
        colours, alpha = values[..., :-1], values[..., -1:]
        bits = depth(colours, bits)
        # Opaque may be 65535 beside colours of fewer bits.
        return np.dstack([top_byte(colours, bits), top_byte(alpha, max(bits, depth(alpha)))])
    if values.dtype.kind not in "buif":
        raise UserError(f"{what} holds {values.dtype} in place of numbers: give uint8 pixels.")
    if not np.isfinite(values).all():
        raise UserError(f"{what} holds NaN or infinity: replace those pixels.")
    low, high = float(values.min()), float(values.max())
    white = 1 if values.dtype.kind in "bf" else 255
    if low < -SLACK or high > white + SLACK:
        raise UserError(
            f"{what} has {values.dtype.name} pixels from {low:g} to {high:g}: "
            "give uint8 from 0 to 255, or floats from 0 to 1."
        )
    return np.round(values.astype(np.float32) * (255 / white)).clip(0, 255).astype(np.uint8)


def top_byte(values: NDArray[Any], bits: int) -> NDArray[np.uint8]:
    return (values >> (bits - 8)).astype(np.uint8)


def as_rgb(image: NDArray[Any], what: str) -> NDArray[np.uint8]:
    """`[H, W, 3]` from `[H, W]`, or from `[H, W, C]` of grey or RGB with or without alpha."""
    if image.ndim not in (2, 3) or not image.size or np.atleast_3d(image).shape[2] > 4:
        raise UserError(f"{what} has the shape {image.shape}: give [H, W] or [H, W, 1 to 4].")
    pixels = as_bytes(np.atleast_3d(image), what)
    if pixels.shape[2] in (2, 4):
        pixels = over_grey(pixels.astype(np.uint16)).astype(np.uint8)
    return pixels if pixels.shape[2] == 3 else np.repeat(pixels, 3, axis=2)


def as_grey(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return to_grey(rgb.astype(np.int32)).astype(np.uint8)

"""A picture as its file holds it, and the steps that make it what a viewer shows."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.data.coded_colours import Coding, as_srgb
from gvae_tf.data.own.colour_profiles import apply_profile, as_image
from gvae_tf.data.pixel_values import as_bytes, as_rgb, depth
from gvae_tf.errors import UserError

MOST_PIXELS = 150_000_000
# EXIF's orientations. Those above 4 swap rows and columns first.
UPSIDE_DOWN, MIRRORED = (3, 4, 7, 8), (2, 3, 6, 7)


def check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise Image.DecompressionBombError


@dataclasses.dataclass(frozen=True)
class StoredPicture:
    """Attributes:
    values: `[H, W, C]` of grey, RGB or, if `is_cmyk`, inks; then any alpha.
    bits: the depth, if the file declares it.
    profile: an ICC profile. It takes precedence over `coding`.
    turn: EXIF's orientation.
    """

    values: NDArray[Any]
    bits: int | None = None
    profile: bytes | None = None
    coding: Coding | None = None
    turn: int = 1
    is_cmyk: bool = False
    is_negative: bool = False
    is_premultiplied: bool = False

    def shown(self, what: str) -> NDArray[np.uint8]:
        """Upright sRGB, `[H, W, 3]`."""
        return as_rgb(self.with_alpha(what), what)

    def with_alpha(self, what: str) -> NDArray[np.uint8]:
        """Upright grey or sRGB, and then any alpha."""
        values, bits = _in_16_bits(self.values, self.bits, what)
        pixels = as_bytes(values, what, bits)
        if self.is_premultiplied and pixels.shape[2] in (2, 4):
            mode = "La" if pixels.shape[2] == 2 else "RGBa"
            pixels = np.asarray(as_image(pixels, mode).convert(mode.upper()))
        channels = 4 if self.is_cmyk else 3 if pixels.shape[2] > 2 else 1
        colours, alpha = pixels[..., :channels], pixels[..., channels:]
        colours = self._in_srgb(255 - colours if self.is_negative else colours)
        return upright(np.dstack([colours, alpha]) if alpha.size else colours, self.turn)

    def _in_srgb(self, colours: NDArray[np.uint8]) -> NDArray[np.uint8]:
        if self.profile and (converted := apply_profile(colours, self.profile)) is not None:
            return converted
        if self.is_cmyk:
            return np.asarray(as_image(colours, "CMYK").convert("RGB"))
        if not self.profile and self.coding and not self.coding.is_plain:
            return as_srgb(np.broadcast_to(colours, (*colours.shape[:2], 3)), self.coding)
        return colours


def upright(pixels: NDArray[np.uint8], turn: int) -> NDArray[np.uint8]:
    pixels = pixels.swapaxes(0, 1) if turn in (5, 6, 7, 8) else pixels
    return pixels[:: -1 if turn in UPSIDE_DOWN else 1, :: -1 if turn in MIRRORED else 1]


def _in_16_bits(
    values: NDArray[Any], bits: int | None, what: str
) -> tuple[NDArray[Any], int | None]:
    """Signed and wider integers as uint16, with their depth."""
    if values.dtype.kind not in "iu" or values.dtype in (np.uint8, np.uint16):
        return values, bits
    low, high, stored = int(values.min()), int(values.max()), 8 * values.itemsize
    is_signed, values = values.dtype.kind == "i", values.astype(f"u{values.itemsize}")
    if low >= 0:
        bits = max(8, min(depth(values, bits), stored - is_signed))
    elif max(-low, high) > 2 ** (stored - 2):
        # They fill their type, so its lowest value is black.
        values, bits = values ^ 2 ** (stored - 1), stored
    else:
        raise UserError(
            f"{what} has pixels from {low} to {high}, so which is black is unclear: "
            "save it without negative values."
        )
    return (values >> max(0, bits - 16)).astype(np.uint16), min(bits, 16)

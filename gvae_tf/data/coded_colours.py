"""Brings to sRGB the colours that videos, HEIC and AVIF describe by the codes of ITU-T H.273."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

BT709, BT2020, DISPLAY_P3 = 1, 9, 12
LINEAR, SRGB, PQ, HLG = 8, 13, 16, 18
# The chromaticities of red, green and blue. All three share the white.
PRIMARIES = {
    BT709: ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06)),
    BT2020: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)),
    DISPLAY_P3: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),
}
WHITE = (0.3127, 0.329)
# In cd/m²: HDR's diffuse white (ITU-R BT.2408), and the usual peak of its highlights.
WHITE_NITS, PEAK_NITS = 203, 1000
# SMPTE ST 2084.
M1, M2, C1, C2, C3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
# ITU-R BT.2100.
HLG_A, HLG_B, HLG_C, HLG_GAMMA = 0.17883277, 0.28466892, 0.55991073, 1.2
LEVELS = 2**16


class Coding(NamedTuple):
    primaries: int
    transfer: int

    @property
    def is_plain(self) -> bool:
        """Whether a screen shows the values as they are."""
        is_wide = self.primaries in (BT2020, DISPLAY_P3)
        return not is_wide and self.transfer not in (LINEAR, PQ, HLG)


def as_srgb(rgb: NDArray[Any], coding: Coding) -> NDArray[np.uint8]:
    """From uint8 or full-range uint16 `[H, W, 3]`. HDR's highlights are compressed."""
    to_xyz = _to_xyz(PRIMARIES.get(coding.primaries, PRIMARIES[BT709]))
    light = _light(coding.transfer, np.iinfo(rgb.dtype).max + 1)[rgb]
    if coding.transfer == HLG:
        luminance = light @ np.float32(to_xyz[1])
        light *= (PEAK_NITS / WHITE_NITS * luminance ** (HLG_GAMMA - 1))[..., None]
    light = light @ np.float32(np.linalg.solve(_to_xyz(PRIMARIES[BT709]), to_xyz).T)
    if coding.transfer in (PQ, HLG):
        # One gain for the three channels keeps the hue.
        brightest = functools.reduce(np.maximum, np.moveaxis(light, -1, 0)).clip(1e-6)
        light *= (_rolled_off(brightest) / brightest)[..., None]
    return srgb_levels()[(light.clip(0, 1) * (LEVELS - 1) + 0.5).astype(np.uint16)]


@functools.cache
def srgb_levels() -> NDArray[np.uint8]:
    """The pixel value of each of `LEVELS` even steps of light."""
    light = np.linspace(0, 1, LEVELS)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.round(255 * signal).astype(np.uint8)


@functools.cache
def _light(transfer: int, levels: int) -> NDArray[np.float32]:
    """Of each level: 1 is diffuse white, but for HLG it is the scene's peak."""
    signal = np.linspace(0, 1, levels)
    if transfer == PQ:
        light = _from_pq(signal)
    elif transfer == HLG:
        bright = (np.exp((signal - HLG_C) / HLG_A) + HLG_B) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, bright)
    elif transfer == LINEAR:
        light = signal
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return light.astype(np.float32)


def _rolled_off(light: NDArray[Any]) -> NDArray[Any]:
    """The curve of ITU-R BT.2390: unchanged up to a knee, then a spline takes the peak to 1."""
    peak, white = _to_pq(PEAK_NITS / WHITE_NITS), _to_pq(1.0)
    knee = 1.5 * white - 0.5 * peak
    past = ((_to_pq(light) - knee) / (peak - knee)).clip(0, 1)
    return np.where(past > 0, _from_pq(white - (white - knee) * (1 - past) ** 3), light)


def _to_pq(light: Any) -> Any:
    power = (light * WHITE_NITS / 10_000) ** M1
    return ((C1 + C2 * power) / (1 + C3 * power)) ** M2


def _from_pq(signal: NDArray[Any]) -> NDArray[Any]:
    root = signal ** (1 / M2)
    return 10_000 / WHITE_NITS * (np.maximum(root - C1, 0) / (C2 - C3 * root)) ** (1 / M1)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> NDArray[Any]:
    *colours, white = (np.array([x, y, 1 - x - y]) / y for x, y in (*primaries, WHITE))
    columns = np.transpose(colours)
    return columns * np.linalg.solve(columns, white)

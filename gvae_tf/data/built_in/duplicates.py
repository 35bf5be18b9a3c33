"""Finds pictures that occur twice, also where one copy is rescaled, recoloured or mirrored."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

# On UTKFace, pairs above 0.8 are nearly all one photograph. A false alarm costs nothing.
ALIKE = 0.75
ROWS_AT_ONCE = 1024


def has_duplicate(images: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """For each of `[N, H, W, C]`, whether its fine detail correlates with another's."""
    detail = np.array([_detail(image) for image in images])
    rows = detail.reshape(len(images), -1)
    found = np.zeros(len(images), bool)
    for start in range(0, len(images), ROWS_AT_ONCE):
        block = detail[start : start + ROWS_AT_ONCE]
        plain, mirrored = (part.reshape(len(block), -1) for part in (block, block[:, :, ::-1]))
        alike = (plain @ rows[start:].T > ALIKE) | (mirrored @ rows[start:].T > ALIKE)
        first, second = np.nonzero(np.triu(alike, 1))
        found[start + first] = found[start + second] = True
    return found


def _detail(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Grey, at half the size, less its blurred self, and of length 1."""
    height, width, _ = image.shape
    grey = image.reshape(height // 2, 2, width // 2, 2, -1).mean(axis=(1, 3, 4), dtype=np.float32)
    detail = grey - ndimage.gaussian_filter(grey, 2)
    return detail / max(float(np.linalg.norm(detail)), 1e-3)

"""A picture in which any swapped or turned axis shows."""

import numpy as np
from PIL import Image


def flag(height, width):
    """Black, with a red top right quarter and a dim blue bottom left one."""
    image = np.zeros((height, width, 3), np.uint8)
    image[: height // 2, width // 2 :, 0] = 240
    image[height // 2 :, : width // 2, 2] = 100
    return image


def grey_flag(height, width):
    return flag(height, width).max(axis=-1)


def assert_is_flag(image):
    expected = flag(2, 2) if image.shape[-1] == 3 else grey_flag(2, 2)[..., None]
    np.testing.assert_allclose(image[20::24, 20::24], expected, atol=6)


def save(image, path, file_format=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path, file_format)

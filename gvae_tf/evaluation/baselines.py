"""Codes that need no training, to show what training was worth."""

import math

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from sklearn.preprocessing import StandardScaler

PIXEL_CODE_SIDE = 32


def pixel_code(images: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The pixels, averaged down to at most 32 a side, less the mean picture. Vectors are
    standardised."""
    if images.ndim == 2:
        return StandardScaler().fit_transform(images)
    cell = math.ceil(max(images.shape[1:3]) / PIXEL_CODE_SIDE)
    parts = np.array_split(images, min(len(images), math.ceil(images.size / 2**23)))
    pooled = [tf.nn.avg_pool2d(part.astype(np.float32), cell, cell, "SAME") for part in parts]
    code = np.concatenate(pooled).reshape(len(images), -1)
    code -= code.mean(axis=0)
    return code


def histogram_code(images: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The square roots of a histogram: 8 x 8 x 8 bins of colour, or 64 of grey."""
    channels = images.shape[-1]
    levels = 64 if channels == 1 else 8
    strides = levels ** np.arange(channels, dtype=np.int32)
    counts = [
        np.bincount(
            (image.reshape(-1, channels) // (256 // levels)) @ strides, None, levels**channels
        )
        for image in images
    ]
    return np.sqrt(counts, dtype=np.float32)

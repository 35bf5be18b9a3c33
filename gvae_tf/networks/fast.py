"""A small encoder made of matrix products on patches, which is what a CPU does best."""

from collections.abc import Sequence

import keras
from keras import layers, ops

from gvae_tf.config.networks import FastEncoder
from gvae_tf.networks.batch_norm import BatchNorm
from gvae_tf.networks.grids import CellDense, ToPatches, pad_to_grid
from gvae_tf.networks.scaling import PixelFormat, scaled_input

HIDDEN = 256


def encoder(pixels: PixelFormat, dims: Sequence[int], settings: FastEncoder) -> keras.Model:
    """One trunk that merges patches, and a head for each code."""
    (images, scaled), width = scaled_input(pixels, settings.encoder_size), settings.encoder_width
    grid = _merged(_merged(pad_to_grid(scaled, 16), 4, width), 2, 2 * width)
    if len(dims) == 1:
        return keras.Model(images, _head(_merged(grid, 2, 4 * width), dims[0]), name="encoder")
    # Subjects walk and turn sideways, so the content sees each row of patches as its average.
    content = _head(ops.mean(grid, axis=2), dims[0])
    # Whichever code learns first takes the largest factor, colour included, so these start slow.
    others = [layers.Rescaling(0.1)(_head(_merged(grid, 2, 4 * width), n)) for n in dims[1:]]
    return keras.Model(images, [content, *others], name="encoder")


def _merged(grid: keras.KerasTensor, side: int, width: int) -> keras.KerasTensor:
    """Each `side` x `side` cells as one cell of `width` channels."""
    return _normalised(CellDense(width, use_bias=False)(ToPatches(side)(grid)))


def _head(grid: keras.KerasTensor, dims: int) -> keras.KerasTensor:
    features = _normalised(layers.Dense(HIDDEN, use_bias=False)(layers.Flatten()(grid)))
    return layers.Dense(2 * dims)(features)


def _normalised(features: keras.KerasTensor) -> keras.KerasTensor:
    return layers.ReLU()(BatchNorm()(features))

"""The networks of Hosoya 2019. What the paper leaves open follows the author's code: no biases,
weights from N(0, 0.01^2), and a linear output.

Two parts are in a quicker form with the same weights in another order, so the function, its
initial distribution and Adam's steps are the paper's.
"""

from collections.abc import Sequence
from typing import Any

import keras
from keras import layers

from gvae_tf.config import Settings
from gvae_tf.config.networks import EncoderSettings
from gvae_tf.networks import grids
from gvae_tf.networks.scaling import PixelFormat, scaled_input

FILTERS = 64


def _weights() -> dict[str, Any]:
    return {"use_bias": False, "kernel_initializer": keras.initializers.RandomNormal(stddev=0.01)}


def _tower(images: keras.KerasTensor, hidden: int, dims: int) -> keras.KerasTensor:
    features = images
    for _ in range(3):
        features = layers.Conv2D(FILTERS, 5, 2, "same", activation="relu", **_weights())(features)
    features = layers.Dense(hidden, activation="relu", **_weights())(layers.Flatten()(features))
    return layers.Dense(dims, **_weights())(features)


def _gaussian(images: keras.KerasTensor, hidden: int, dims: int) -> keras.KerasTensor:
    # The variance is exp(a / 2). MLVAE's precision exp(a / 2) is the same network with the sign
    # of its last weights turned, which neither the initialiser nor Adam tells apart.
    log_variance = layers.Rescaling(0.5)(_tower(images, hidden, dims))
    return layers.Concatenate()([_tower(images, hidden, dims), log_variance])


def encoder(pixels: PixelFormat, dims: Sequence[int], settings: EncoderSettings) -> keras.Model:
    """Four separate networks: h and s for the content, g and r for the transformation."""
    images, scaled = scaled_input(pixels, settings.encoder_size)
    # The paper's padding uses two before and one after, and "same" pads one and two. Turning the
    # image upside down makes them equal, with no padded copy at each layer.
    turned = keras.ops.flip(scaled, (1, 2))
    outputs = [_gaussian(turned, 64 if code else 100, size) for code, size in enumerate(dims)]
    return keras.Model(images, grids.one_or_all(outputs), name="encoder")


def decoder(image_shape: grids.ImageShape, dims: Sequence[int], settings: Settings) -> keras.Model:
    """f: two dense layers and three transposed convolutions."""
    codes, features = grids.code_inputs(dims)
    rows, columns = grids.grid_size(image_shape, 8)
    features = layers.Dense(128, activation="relu", **_weights())(features)
    features = layers.Dense(rows * columns * FILTERS, activation="relu", **_weights())(features)
    features = layers.Reshape((rows, columns, FILTERS))(features)
    for _ in range(2):
        # With a kernel of 6 and a stride of 2, "same" is the paper's crop of 2.
        features = layers.Conv2DTranspose(FILTERS, 6, 2, "same", activation="relu", **_weights())(
            features
        )
    # The last as a 3x3 convolution for each of four sub-pixels, which fills a CPU's vectors better.
    features = layers.Conv2D(4 * image_shape[-1], 3, padding="same", **_weights())(features)
    features = grids.FromPatches(2)(features)
    return keras.Model(codes, grids.crop_to(features, image_shape), name="decoder")

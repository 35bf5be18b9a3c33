"""Networks for vectors."""

from collections.abc import Sequence

import keras
from keras import layers

from gvae_tf.config import Settings
from gvae_tf.networks.grids import ImageShape, code_inputs, one_or_all
from gvae_tf.networks.scaling import PixelFormat

HIDDEN = 256


def encoder(vectors: PixelFormat, dims: Sequence[int], settings: Settings) -> keras.Model:
    features = keras.Input(vectors.shape)
    first, *others = (_perceptron(features, 2 * size) for size in dims)
    # Whichever code learns first takes the largest factor, so the others start slow.
    outputs = [first, *(layers.Rescaling(0.1)(other) for other in others)]
    return keras.Model(features, one_or_all(outputs), name="encoder")


def decoder(shape: ImageShape, dims: Sequence[int], settings: Settings) -> keras.Model:
    codes, joined = code_inputs(dims)
    return keras.Model(codes, _perceptron(joined, shape[0]), name="decoder")


def _perceptron(inputs: keras.KerasTensor, outputs: int) -> keras.KerasTensor:
    """With a linear path beside it, which few classes are enough to learn."""
    hidden = inputs
    for _ in range(2):
        hidden = layers.Dense(HIDDEN, activation="relu")(hidden)
    return layers.Dense(outputs)(layers.Concatenate()([inputs, hidden]))

"""Networks for vectors."""

import keras
from keras import layers

from gvae_tf.networks.shapes import ImageShape

HIDDEN = 256


def encoder(
    shape: ImageShape, content_dims: int, transformation_dims: int | None = None
) -> keras.Model:
    features = keras.Input(shape)
    outputs = _perceptron(features, 2 * content_dims)
    if transformation_dims is not None:
        # Whichever code learns first takes the largest factor, so this starts slow.
        outputs = [outputs, layers.Rescaling(0.1)(_perceptron(features, 2 * transformation_dims))]
    return keras.Model(features, outputs, name="encoder")


def decoder(
    shape: ImageShape, content_dims: int, transformation_dims: int | None = None
) -> keras.Model:
    codes = joined = keras.Input((content_dims,))
    if transformation_dims is not None:
        codes = [codes, keras.Input((transformation_dims,))]
        joined = layers.Concatenate()(codes)
    return keras.Model(codes, _perceptron(joined, shape[0]), name="decoder")


def _perceptron(inputs: keras.KerasTensor, outputs: int) -> keras.KerasTensor:
    """With a linear path beside it, which few classes are enough to learn."""
    hidden = inputs
    for _ in range(2):
        hidden = layers.Dense(HIDDEN, activation="relu")(hidden)
    return layers.Dense(outputs)(layers.Concatenate()([inputs, hidden]))

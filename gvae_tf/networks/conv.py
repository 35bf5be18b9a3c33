"""The networks of `contrastive_gvae`: a convolutional encoder for the content, and a small one of
its own for the transformation, since the content's is trained to forget just that."""

import keras
from keras import layers, ops

from gvae_tf.networks.cell_dense import CellDense
from gvae_tf.networks.patch_decoder import PATCH, patch_decoder
from gvae_tf.networks.shapes import ImageShape, pad_to_grid

HIDDEN = 128
# Filters, side and stride.
CONVOLUTIONS = ((32, 4, 4), (64, 3, 2), (128, 3, 2))
FIRST_LOG_VARIANCE = -2.0


def encoder(
    image_shape: ImageShape, content_dims: int, transformation_dims: int | None = None
) -> keras.Model:
    images = keras.Input(image_shape)
    outputs = _content(images, content_dims)
    if transformation_dims is not None:
        outputs = [outputs, _transformation(images, transformation_dims)]
    return keras.Model(images, outputs, name="encoder")


def decoder(
    image_shape: ImageShape, content_dims: int, transformation_dims: int | None = None
) -> keras.Model:
    return patch_decoder(
        image_shape, content_dims, transformation_dims, HIDDEN, patch_width=256, quiet_start=True
    )


def _content(images: keras.KerasTensor, dims: int) -> keras.KerasTensor:
    features = images
    for filters, side, stride in CONVOLUTIONS:
        features = layers.Conv2D(filters, side, stride, "same", use_bias=False)(features)
        features = layers.ReLU()(layers.BatchNormalization(momentum=0.9)(features))
    features = layers.Flatten()(features)
    # One variance for all dimensions halves the largest kernel.
    start = keras.initializers.Constant(FIRST_LOG_VARIANCE)
    log_variance = layers.Dense(1, kernel_initializer="zeros", bias_initializer=start)(features)
    return layers.Concatenate()([layers.Dense(dims)(features), ops.tile(log_variance, (1, dims))])


def _transformation(images: keras.KerasTensor, dims: int) -> keras.KerasTensor:
    """With no batch statistics to update, it costs nothing where only the content is asked for."""
    patches = ops.space_to_depth(pad_to_grid(images, PATCH), PATCH)
    features = layers.Flatten()(CellDense(32, activation="relu")(patches))
    features = layers.Dense(HIDDEN, activation="relu")(features)
    # Whichever code learns first takes the largest factor, so this starts slow.
    return layers.Rescaling(0.1)(layers.Dense(2 * dims)(features))

"""The networks of `contrastive_gvae`: a convolutional encoder for the content, and a small one of
its own for the transformation, since the content's is trained to forget just that."""

import keras
from keras import layers, ops

from gvae_tf.networks.batch_norm import BatchNorm
from gvae_tf.networks.cell_dense import CellDense
from gvae_tf.networks.patch_decoder import PATCH, patch_decoder
from gvae_tf.networks.patches import ToPatches
from gvae_tf.networks.shapes import ImageShape, pad_to_grid

HIDDEN = 128
# Filters, side and stride.
CONVOLUTIONS = ((32, 4, 4), (64, 3, 2), (128, 3, 2))
FIRST_LOG_VARIANCE = -2.0
# Above this side patches are twice as large, which keeps the weights and the work in bounds.
LARGE_SIDE = 96
MOST_FLATTENED_SIDE = 6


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
        image_shape,
        content_dims,
        transformation_dims,
        HIDDEN,
        patch_width=256,
        quiet_start=True,
        patch=_patch(image_shape),
    )


def _patch(image_shape: ImageShape) -> int:
    return 2 * PATCH if max(image_shape[:2]) > LARGE_SIDE else PATCH


def _content(images: keras.KerasTensor, dims: int) -> keras.KerasTensor:
    (filters, side, stride), *later = CONVOLUTIONS
    growth = _patch(images.shape[1:]) // PATCH
    features = _convolved(images, filters * growth, side * growth, stride * growth)
    for convolution in later:
        features = _convolved(features, *convolution)
    while max(features.shape[1:3]) > MOST_FLATTENED_SIDE:
        features = _convolved(features, *later[-1])
    features = layers.Flatten()(features)
    # One variance for all dimensions halves the largest kernel.
    start = keras.initializers.Constant(FIRST_LOG_VARIANCE)
    log_variance = layers.Dense(1, kernel_initializer="zeros", bias_initializer=start)(features)
    return layers.Concatenate()([layers.Dense(dims)(features), ops.tile(log_variance, (1, dims))])


def _convolved(grid: keras.KerasTensor, filters: int, side: int, stride: int) -> keras.KerasTensor:
    grid = layers.Conv2D(filters, side, stride, "same", use_bias=False)(grid)
    return layers.ReLU()(BatchNorm()(grid))


def _transformation(images: keras.KerasTensor, dims: int) -> keras.KerasTensor:
    """With no batch statistics to update, it costs nothing where only the content is asked for."""
    patch = _patch(images.shape[1:])
    patches = ToPatches(patch)(pad_to_grid(images, patch))
    features = layers.Flatten()(CellDense(32, activation="relu")(patches))
    features = layers.Dense(HIDDEN, activation="relu")(features)
    # Whichever code learns first takes the largest factor, so this starts slow.
    return layers.Rescaling(0.1)(layers.Dense(2 * dims)(features))

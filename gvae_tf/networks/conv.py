"""The encoder of `contrastive_gvae`: a convolutional network for the content, and a small one of
its own for the transformation, since the content's is trained to forget just that."""

from collections.abc import Sequence

import keras
from keras import layers, ops

from gvae_tf.config.networks import ConvEncoder
from gvae_tf.networks.batch_norm import BatchNorm
from gvae_tf.networks.grids import CellDense, ToPatches, one_or_all, pad_to_grid
from gvae_tf.networks.patch_decoder import patch_side
from gvae_tf.networks.scaling import PixelFormat, scaled_input

HIDDEN = 128
FIRST_LOG_VARIANCE, FIRST_POSE_LOG_VARIANCE = -2.0, -4.0
MOST_FLATTENED_SIDE = 6


def encoder(pixels: PixelFormat, dims: Sequence[int], settings: ConvEncoder) -> keras.Model:
    images, scaled = scaled_input(pixels, settings.encoder_size)
    outputs = [content_branch(scaled, dims[0], settings.encoder_width)]
    outputs += [transformation_branch(scaled, size, settings.pose_width) for size in dims[1:]]
    return keras.Model(images, one_or_all(outputs), name="encoder")


def content_branch(images: keras.KerasTensor, dims: int, width: int) -> keras.KerasTensor:
    side = patch_side(images.shape[1:]) // 2
    features = _convolved(images, width * side // 4, side, side)
    features = _convolved(_convolved(features, 2 * width, 3, 2), 4 * width, 3, 2)
    while max(features.shape[1:3]) > MOST_FLATTENED_SIDE:
        features = _convolved(features, 4 * width, 3, 2)
    features = layers.Flatten()(features)
    # One variance for all dimensions halves the largest kernel.
    start = keras.initializers.Constant(FIRST_LOG_VARIANCE)
    log_variance = layers.Dense(1, kernel_initializer="zeros", bias_initializer=start)(features)
    return layers.Concatenate()([layers.Dense(dims)(features), ops.tile(log_variance, (1, dims))])


def _convolved(grid: keras.KerasTensor, filters: int, side: int, stride: int) -> keras.KerasTensor:
    grid = layers.Conv2D(filters, side, stride, "same", use_bias=False)(grid)
    return layers.ReLU()(BatchNorm()(grid))


def transformation_branch(
    images: keras.KerasTensor, dims: int, width: int | None
) -> keras.KerasTensor:
    """With no batch statistics to update, it costs nothing where only the content is asked for."""
    return _pose_by_convolutions(images, dims, width) if width else _pose_by_patches(images, dims)


def _pose_by_convolutions(images: keras.KerasTensor, dims: int, width: int) -> keras.KerasTensor:
    """For a stage in which it alone learns. It starts with little noise, or else the decoder would
    pass over the code, and the leak term would keep it empty."""
    side = patch_side(images.shape[1:]) // 2
    grid = layers.Conv2D(width, side, side, "same", activation="relu")(images)
    grid = layers.Conv2D(2 * width, 3, 2, "same", activation="relu")(grid)
    while max(grid.shape[1:3]) > MOST_FLATTENED_SIDE:
        grid = layers.Conv2D(3 * width, 3, 2, "same", activation="relu")(grid)
    features = layers.Dense(HIDDEN, activation="relu")(layers.Flatten()(grid))
    means = layers.Rescaling(0.3)(layers.Dense(dims)(features))
    log_variances = layers.Rescaling(0.1, FIRST_POSE_LOG_VARIANCE)(layers.Dense(dims)(features))
    return layers.Concatenate()([means, log_variances])


def _pose_by_patches(images: keras.KerasTensor, dims: int) -> keras.KerasTensor:
    patch = patch_side(images.shape[1:])
    patches = ToPatches(patch)(pad_to_grid(images, patch))
    features = layers.Flatten()(CellDense(32, activation="relu")(patches))
    features = layers.Dense(HIDDEN, activation="relu")(features)
    # Whichever code learns first takes the largest factor, so this starts slow.
    return layers.Rescaling(0.1)(layers.Dense(2 * dims)(features))

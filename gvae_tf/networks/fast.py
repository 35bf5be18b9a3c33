"""Small networks made of matrix products on patches, which is what a CPU does best."""

import keras
from keras import layers, ops

from gvae_tf.networks.batch_norm import BatchNorm
from gvae_tf.networks.cell_dense import CellDense
from gvae_tf.networks.patch_decoder import patch_decoder
from gvae_tf.networks.patches import ToPatches
from gvae_tf.networks.shapes import ImageShape, pad_to_grid

HIDDEN = 256


def encoder(
    image_shape: ImageShape, content_dims: int, transformation_dims: int | None = None
) -> keras.Model:
    """One trunk that merges patches, and a head for each code."""
    images = keras.Input(image_shape)
    grid = _merged(_merged(pad_to_grid(images, 16), 4, width=32), 2, width=64)
    if transformation_dims is None:
        return keras.Model(images, _head(_merged(grid, 2, width=128), content_dims), name="encoder")
    # Subjects walk and turn sideways, so the content sees each row of patches as its average.
    content = _head(ops.mean(grid, axis=2), content_dims)
    transformation = _head(_merged(grid, 2, width=128), transformation_dims)
    # Whichever code learns first takes the largest factor, colour included, so this starts slow.
    transformation = layers.Rescaling(0.1)(transformation)
    return keras.Model(images, [content, transformation], name="encoder")


def decoder(
    image_shape: ImageShape, content_dims: int, transformation_dims: int | None = None
) -> keras.Model:
    return patch_decoder(image_shape, content_dims, transformation_dims, HIDDEN, patch_width=128)


def _merged(grid: keras.KerasTensor, side: int, width: int) -> keras.KerasTensor:
    """Each `side` x `side` cells as one cell of `width` channels."""
    return _normalised(CellDense(width, use_bias=False)(ToPatches(side)(grid)))


def _head(grid: keras.KerasTensor, dims: int) -> keras.KerasTensor:
    features = _normalised(layers.Dense(HIDDEN, use_bias=False)(layers.Flatten()(grid)))
    return layers.Dense(2 * dims)(features)


def _normalised(features: keras.KerasTensor) -> keras.KerasTensor:
    return layers.ReLU()(BatchNorm()(features))

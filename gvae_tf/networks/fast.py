"""Small networks made of matrix products on patches, which is what a CPU does best."""

import keras
from keras import layers, ops

from gvae_tf.networks.cell_dense import CellDense
from gvae_tf.networks.shapes import ImageShape, crop_to, grid_size, pad_to_grid

HIDDEN = 256
PATCH = 8
LAYOUT_WIDTH, PATCH_WIDTH = 64, 128


def encoder(
    image_shape: ImageShape, content_dims: int, transformation_dims: int | None = None
) -> keras.Model:
    """One trunk that merges patches, and a head for each code."""
    images = keras.Input(image_shape)
    grid = _merged(_merged(pad_to_grid(images, 2 * PATCH), 4, width=32), 2, width=64)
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
    """The transformation lays out a grid of patches, and the content says how to paint them. A
    single code does both."""
    content = keras.Input((content_dims,))
    layout = content if transformation_dims is None else keras.Input((transformation_dims,))
    codes = content if transformation_dims is None else [content, layout]
    style = layers.Dense(HIDDEN, activation="relu")(content)
    for _ in range(2):
        layout = layers.Dense(HIDDEN, activation="relu")(layout)
    rows, columns = grid_size(image_shape, PATCH)
    layout = layers.Dense(rows * columns * LAYOUT_WIDTH, activation="relu")(layout)
    grid = layers.Reshape((rows, columns, LAYOUT_WIDTH))(layout)
    for _ in range(2):
        grid = CellDense(PATCH_WIDTH, activation="relu")(_modulated(grid, style))
    pixels = ops.depth_to_space(CellDense(PATCH * PATCH * image_shape[-1])(grid), PATCH)
    return keras.Model(codes, crop_to(pixels, image_shape), name="decoder")


def _merged(grid: keras.KerasTensor, side: int, width: int) -> keras.KerasTensor:
    """Each `side` x `side` cells as one cell of `width` channels."""
    return _normalised(CellDense(width, use_bias=False)(ops.space_to_depth(grid, side)))


def _head(grid: keras.KerasTensor, dims: int) -> keras.KerasTensor:
    features = _normalised(layers.Dense(HIDDEN, use_bias=False)(layers.Flatten()(grid)))
    return layers.Dense(2 * dims)(features)


def _normalised(features: keras.KerasTensor) -> keras.KerasTensor:
    return layers.ReLU()(layers.BatchNormalization(momentum=0.9)(features))


def _modulated(grid: keras.KerasTensor, style: keras.KerasTensor) -> keras.KerasTensor:
    """Scales and shifts each channel by the style."""

    def per_channel(bias: str) -> keras.KerasTensor:
        spread = keras.initializers.RandomNormal(stddev=0.1)
        dense = layers.Dense(grid.shape[-1], kernel_initializer=spread, bias_initializer=bias)
        return layers.Reshape((1, 1, -1))(dense(style))

    return grid * per_channel("ones") + per_channel("zeros")

"""A decoder in which the transformation lays out a grid of patches, and the content says how to
paint them. A single code does both."""

import keras
from keras import layers

from gvae_tf.networks.cell_dense import CellDense
from gvae_tf.networks.patches import FromPatches
from gvae_tf.networks.shapes import ImageShape, crop_to, grid_size

PATCH = 8
LAYOUT_WIDTH = 64


def patch_decoder(
    image_shape: ImageShape,
    content_dims: int,
    transformation_dims: int | None,
    hidden: int,
    patch_width: int,
    quiet_start: bool = False,
    patch: int = PATCH,
) -> keras.Model:
    """Under `quiet_start` it begins by drawing the mean pixel, and by heeding the content less."""
    content = keras.Input((content_dims,))
    layout = content if transformation_dims is None else keras.Input((transformation_dims,))
    codes = content if transformation_dims is None else [content, layout]
    style = layers.Dense(hidden, activation="relu")(content)
    if quiet_start:
        style = layers.Rescaling(0.3)(style)
    for _ in range(2):
        layout = layers.Dense(hidden, activation="relu")(layout)
    rows, columns = grid_size(image_shape, patch)
    layout = layers.Dense(rows * columns * LAYOUT_WIDTH, activation="relu")(layout)
    grid = layers.Reshape((rows, columns, LAYOUT_WIDTH))(layout)
    for _ in range(2):
        grid = CellDense(patch_width, activation="relu")(_modulated(grid, style))
    start = "zeros" if quiet_start else "glorot_uniform"
    patches = CellDense(patch * patch * image_shape[-1], kernel_initializer=start)(grid)
    pixels = crop_to(FromPatches(patch)(patches), image_shape)
    return keras.Model(codes, pixels, name="decoder")


def _modulated(grid: keras.KerasTensor, style: keras.KerasTensor) -> keras.KerasTensor:
    """Scales and shifts each channel by the style."""

    def per_channel(bias: str) -> keras.KerasTensor:
        spread = keras.initializers.RandomNormal(stddev=0.1)
        dense = layers.Dense(grid.shape[-1], kernel_initializer=spread, bias_initializer=bias)
        return layers.Reshape((1, 1, -1))(dense(style))

    return grid * per_channel("ones") + per_channel("zeros")

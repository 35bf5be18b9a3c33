"""A decoder in which the transformation lays out a grid of patches, and the content says how to
paint them. A single code does both."""

from collections.abc import Sequence

import keras
from keras import layers

from gvae_tf.config.networks import ConvDecoder, FastDecoder
from gvae_tf.networks.grids import CellDense, FromPatches, ImageShape, crop_to, grid_size

PATCH = 8
# Above this side patches are twice as large, which keeps the weights and the work in bounds.
LARGE_SIDE = 96
LAYOUT_WIDTH, QUIET_WIDTH = 64, 256


def patch_side(image_shape: ImageShape) -> int:
    return 2 * PATCH if max(image_shape[:2]) > LARGE_SIDE else PATCH


def fast(image_shape: ImageShape, dims: Sequence[int], settings: FastDecoder) -> keras.Model:
    assert settings.decoder_width
    return _decoder(image_shape, dims, 256, settings.decoder_width, PATCH, quiet_start=False)


def quiet(image_shape: ImageShape, dims: Sequence[int], settings: ConvDecoder) -> keras.Model:
    """It begins by drawing the mean pixel, and by heeding the content less."""
    patch, width = patch_side(image_shape), settings.decoder_width or QUIET_WIDTH
    return _decoder(image_shape, dims, 128, width, patch, quiet_start=True)


def _decoder(
    image_shape: ImageShape,
    dims: Sequence[int],
    hidden: int,
    patch_width: int,
    patch: int,
    quiet_start: bool,
) -> keras.Model:
    content, *others = codes = [keras.Input((size,)) for size in dims]
    layout = layers.Concatenate()(others) if len(others) > 1 else codes[-1]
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
    return keras.Model(codes if others else content, pixels, name="decoder")


def _modulated(grid: keras.KerasTensor, style: keras.KerasTensor) -> keras.KerasTensor:
    """Scales and shifts each channel by the style."""

    def per_channel(bias: str) -> keras.KerasTensor:
        spread = keras.initializers.RandomNormal(stddev=0.1)
        dense = layers.Dense(grid.shape[-1], kernel_initializer=spread, bias_initializer=bias)
        return layers.Reshape((1, 1, -1))(dense(style))

    return grid * per_channel("ones") + per_channel("zeros")

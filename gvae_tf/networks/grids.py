"""Layers on grids of cells, which let a network take and draw images of any size."""

import math
from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

# `(H, W, C)`, or `(D,)` for vectors.
ImageShape = tuple[int, ...]


def grid_size(image_shape: ImageShape, cell: int) -> tuple[int, int]:
    """Rows and columns of the smallest grid of `cell` x `cell` pixels that covers the image."""
    return math.ceil(image_shape[0] / cell), math.ceil(image_shape[1] / cell)


def crop_to(images: keras.KerasTensor, image_shape: ImageShape) -> keras.KerasTensor:
    rows, columns = images.shape[1] - image_shape[0], images.shape[2] - image_shape[1]
    if rows == columns == 0:
        return images
    return keras.layers.Cropping2D(((0, rows), (0, columns)))(images)


def pad_to_grid(images: keras.KerasTensor, cell: int) -> keras.KerasTensor:
    rows, columns = -images.shape[1] % cell, -images.shape[2] % cell
    if rows == columns == 0:
        return images
    return keras.layers.ZeroPadding2D(((0, rows), (0, columns)))(images)


@keras.saving.register_keras_serializable("gvae_tf")
class CellDense(keras.layers.Dense):
    """A 1x1 convolution as one plain matrix product, which a CPU trains far faster."""

    def call(self, grid: keras.KerasTensor) -> keras.KerasTensor:
        cells = super().call(ops.reshape(grid, (-1, grid.shape[-1])))
        return ops.reshape(cells, (-1, *grid.shape[1:-1], self.units))


class _Patches(keras.layers.Layer):
    """`space_to_depth` and its inverse as transposes, which move whole rows of a patch at once."""

    def __init__(self, side: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.side = side

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "side": self.side}


@keras.saving.register_keras_serializable("gvae_tf")
class ToPatches(_Patches):
    """Each `side` x `side` cells of a grid as one cell."""

    def call(self, grid: keras.KerasTensor) -> keras.KerasTensor:
        rows, columns = (size // self.side for size in grid.shape[1:3])
        run = self.side * grid.shape[3]
        patches = ops.swapaxes(ops.reshape(grid, (-1, self.side, columns, run)), 1, 2)
        return ops.reshape(patches, (-1, rows, columns, self.side * run))


@keras.saving.register_keras_serializable("gvae_tf")
class FromPatches(_Patches):
    """Each cell of a grid as `side` x `side` cells."""

    def call(self, patches: keras.KerasTensor) -> keras.KerasTensor:
        (rows, columns), run = patches.shape[1:3], patches.shape[3] // self.side
        grid = ops.swapaxes(ops.reshape(patches, (-1, columns, self.side, run)), 1, 2)
        return ops.reshape(grid, (-1, rows * self.side, columns * self.side, run // self.side))


def one_or_all(tensors: list[Any]) -> Any:
    """The networks of one code take and give a tensor in place of a list."""
    return tensors if len(tensors) > 1 else tensors[0]


def code_inputs(dims: Sequence[int]) -> tuple[Any, keras.KerasTensor]:
    """A decoder's inputs, and those joined."""
    codes = [keras.Input((size,)) for size in dims]
    return one_or_all(codes), keras.layers.Concatenate()(codes) if len(codes) > 1 else codes[0]

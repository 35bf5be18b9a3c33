"""`space_to_depth` and `depth_to_space` as transposes, which move whole rows of a patch at once."""

from typing import Any

import keras
from keras import ops


class _Patches(keras.layers.Layer):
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

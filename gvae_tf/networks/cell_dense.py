"""A dense layer for each cell of a grid."""

import keras
from keras import ops


@keras.saving.register_keras_serializable("gvae_tf")
class CellDense(keras.layers.Dense):
    """A 1x1 convolution as one plain matrix product, which a CPU trains far faster."""

    def call(self, grid: keras.KerasTensor) -> keras.KerasTensor:
        cells = super().call(ops.reshape(grid, (-1, grid.shape[-1])))
        return ops.reshape(cells, (-1, *grid.shape[1:-1], self.units))

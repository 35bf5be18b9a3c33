"""What the layers share that add one weighted term to a model's loss."""

from typing import Any

import tensorflow as tf

from gvae_tf.layers.gaussian import GaussianLayer, Shape
from gvae_tf.layers.replica_losses import ReplicaLosses
from gvae_tf.layers.replicas import row_mean


class LossTerm(ReplicaLosses, GaussianLayer):
    """Gives a term for each row, `[rows]`. `weight` times their mean joins the model's losses."""

    def __init__(self, weight: float = 1.0, **kwargs: Any) -> None:
        if not 0 <= weight < float("inf"):
            raise ValueError(f"Expected a finite weight of 0 or more. Received: weight={weight}")
        super().__init__(**kwargs)
        self.weight = weight

    def _added(self, by_row: tf.Tensor, share: tf.Tensor | float = 1.0) -> tf.Tensor:
        self.add_loss(share * self.weight * row_mean(by_row))
        return by_row

    def compute_mask(self, inputs: tf.Tensor, mask: tf.Tensor | None = None) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[:1]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "weight": self.weight}

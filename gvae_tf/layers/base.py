"""What the layers share: their precision, their weight in a loss, and the checks of their input."""

from typing import Any

import keras
import tensorflow as tf

from gvae_tf.keras_private import ReplicaLosses
from gvae_tf.layers.replicas import row_mean

Shape = tuple[int | None, ...]


class GaussianLayer(keras.layers.Layer):
    """Computes in float32 whatever the global policy, since variances overflow half precision."""

    def __init__(self, **kwargs: Any) -> None:
        kwargs.setdefault("dtype", "float32")
        super().__init__(**kwargs)


class LossTerm(ReplicaLosses, GaussianLayer):
    """Gives a term for each row, `[rows]`. `weight` times their mean joins the model's losses,
    unless it is None."""

    def __init__(self, weight: float | None = 1.0, **kwargs: Any) -> None:
        if not 0 <= (weight or 0) < float("inf"):
            raise ValueError(f"Expected a finite weight of 0 or more. Received: weight={weight}")
        super().__init__(**kwargs)
        self.weight = weight

    def _added(self, by_row: tf.Tensor, share: tf.Tensor | float = 1.0) -> tf.Tensor:
        if self.weight is not None:
            self.add_loss(share * self.weight * row_mean(by_row))
        return by_row

    def compute_mask(self, inputs: tf.Tensor, mask: tf.Tensor | None = None) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[:1]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "weight": self.weight}


def check_groups(values: tf.Tensor, last_axis: str, otherwise: str = "") -> None:
    """Flat values do not say which of them belong together."""
    if values.shape.rank != 3:
        raise ValueError(
            f"Expected the shape [groups, members, {last_axis}]{otherwise}. "
            f"Received: shape {values.shape}"
        )


def check_rows(name: str, values: tf.Tensor | None, shape: tf.TensorShape) -> None:
    """Another shape would be broadcast, and give a wrong number without complaint."""
    if values is None:
        return
    if not shape.is_compatible_with(received := tf.convert_to_tensor(values).shape):
        raise ValueError(f"Expected {name} of shape {shape}. Received: shape {received}")

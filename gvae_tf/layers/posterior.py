"""A network's outputs read as a Gaussian."""

from typing import Any

import keras
import tensorflow as tf

from gvae_tf.layers.gaussian import GaussianLayer, Shape, pack, unpack

# Far outside what training reaches, and far inside what float32 holds.
LOG_VARIANCE_LIMIT = 30.0


@keras.saving.register_keras_serializable("gvae_tf")
class GaussianPosterior(GaussianLayer):
    """Reads `[..., 2 * dims]` as the means and log variances of q(code | x), Eq. 4.

    The result is float32 with its log variances held to +-30, so that all later terms are finite.

    >>> gaussian = GaussianPosterior(3)(keras.layers.Dense(6)(tf.ones((8, 20))))
    >>> gaussian.shape
    TensorShape([8, 6])
    """

    def __init__(self, dims: int, **kwargs: Any) -> None:
        if dims < 1:
            raise ValueError(f"Expected dims of at least 1. Received: dims={dims}")
        super().__init__(**kwargs)
        self.dims, self.supports_masking = dims, True

    def build(self, input_shape: Shape) -> None:
        if input_shape[-1] != 2 * self.dims:
            raise ValueError(
                f"Expected {2 * self.dims} values, a mean and a log variance for each of "
                f"{self.dims} dimensions. Received: shape {input_shape}"
            )

    def call(self, outputs: tf.Tensor) -> tf.Tensor:
        mean, log_variance = unpack(outputs)
        return pack(mean, tf.clip_by_value(log_variance, -LOG_VARIANCE_LIMIT, LOG_VARIANCE_LIMIT))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "dims": self.dims}

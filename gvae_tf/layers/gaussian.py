"""A diagonal Gaussian as one tensor: how a network gives it, and how it is drawn from."""

from typing import Any

import keras
import tensorflow as tf
import tensorflow_probability as tfp

from gvae_tf.layers import replicas
from gvae_tf.layers.base import GaussianLayer, Shape

# Far outside what training reaches, and far inside what float32 holds.
LOG_VARIANCE_LIMIT = 30.0


def pack(mean: tf.Tensor, log_variance: tf.Tensor) -> tf.Tensor:
    return tf.concat([mean, log_variance], axis=-1)


def unpack(gaussian: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    if (gaussian.shape[-1] or 0) % 2:
        raise ValueError(
            "Expected means and then as many log variances, [..., 2 * dims]. "
            f"Received: shape {gaussian.shape}"
        )
    mean, log_variance = tf.split(gaussian, 2, axis=-1)
    return mean, log_variance


def distribution(gaussian: tf.Tensor) -> tfp.distributions.Distribution:
    """The TFP distribution of `[..., 2 * dims]`: batch shape `[...]`, event shape `[dims]`."""
    mean, log_variance = unpack(gaussian)
    return independent_normal(mean, tf.exp(log_variance / 2), event_rank=1)


def independent_normal(
    mean: tf.Tensor, stddev: tf.Tensor | float, event_rank: int
) -> tfp.distributions.Distribution:
    return tfp.distributions.Independent(tfp.distributions.Normal(mean, stddev), event_rank)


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


@keras.saving.register_keras_serializable("gvae_tf")
class Sampling(GaussianLayer):
    """Draws `[..., dims]` from `[..., 2 * dims]`, anew at each call and repeatably for a seed.

    >>> Sampling(seed=0)(tf.zeros((8, 6))).shape
    TensorShape([8, 3])
    """

    def __init__(self, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.seed, self.supports_masking = seed, True
        # TFP ignores an integer seed under XLA, so each call gets a stateless one.
        self.seed_generator = keras.random.SeedGenerator(seed)

    def call(self, gaussian: tf.Tensor) -> tf.Tensor:
        posterior, seed = distribution(gaussian), tf.cast(self.seed_generator.next(), tf.int32)
        if replicas.count() == 1:
            return posterior.sample(seed=seed)
        # All replicas have one seed. Each takes the noise that its rows would get on one device.
        return posterior.sample(replicas.count(), seed)[replicas.number()]

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        size = input_shape[-1]
        return (*input_shape[:-1], size and size // 2)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "seed": self.seed}

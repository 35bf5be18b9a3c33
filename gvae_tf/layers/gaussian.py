"""How the layers pack a diagonal Gaussian into one tensor."""

from typing import Any

import keras
import tensorflow as tf
import tensorflow_probability as tfp

Shape = tuple[int | None, ...]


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


class GaussianLayer(keras.layers.Layer):
    """Computes in float32 whatever the global policy, since variances overflow half precision."""

    def __init__(self, **kwargs: Any) -> None:
        kwargs.setdefault("dtype", "float32")
        super().__init__(**kwargs)

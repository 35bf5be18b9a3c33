"""How the codes of a whole batch are spread. `present`, `[N]`, is 0 for padding and else 1."""

import tensorflow as tf

from gvae_tf.layers.replicas import gathered
from gvae_tf.models.group_model import merge_groups


def whole_batch(*codes: tf.Tensor, mask: tf.Tensor) -> list[tf.Tensor]:
    """Each of `[groups, members, dims]` as the rows of all replicas, and then `present`."""
    return [gathered(merge_groups(values)) for values in (*codes, tf.cast(mask, tf.float32))]


def batch_mean(values: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
    """`[dims]`, of `[N, dims]`."""
    return tf.reduce_sum(_shares(present) * values, axis=0)


def _shares(present: tf.Tensor) -> tf.Tensor:
    return tf.math.divide_no_nan(present, tf.reduce_sum(present))[:, None]


def covariance(codes: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
    """`[dims, dims]`, of the population `[N, dims]`."""
    centred = codes - batch_mean(codes, present)
    return tf.matmul(_shares(present) * centred, centred, transpose_a=True)

"""How the codes of a batch are spread. `present`, `[N]`, is 0 for padding and else 1."""

import tensorflow as tf


def batch_mean(values: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
    """`[dims]`, of `[N, dims]`."""
    return tf.reduce_sum(_shares(present) * values, axis=0)


def _shares(present: tf.Tensor) -> tf.Tensor:
    return tf.math.divide_no_nan(present, tf.reduce_sum(present))[:, None]


def covariance(codes: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
    """`[dims, dims]`, of the population `[N, dims]`."""
    centred = codes - batch_mean(codes, present)
    return tf.matmul(_shares(present) * centred, centred, transpose_a=True)


def spread(codes: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
    """The root of the dimensions' mean variance."""
    variances = batch_mean(tf.square(codes - batch_mean(codes, present)), present)
    return tf.sqrt(tf.reduce_mean(variances))


def distance_from_identity(matrix: tf.Tensor, diagonal_weight: float) -> tf.Tensor:
    identity = tf.eye(matrix.shape[-1])
    return tf.reduce_sum(tf.square(matrix - identity) * (1 + (diagonal_weight - 1) * identity))


def mmd_from_prior(codes: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
    """The unbiased squared maximum mean discrepancy between `[N, dims]` and N(0, I), under the
    kernel exp(-|a - b|^2 / (2 dims)). The prior's two terms have a closed form, free of noise."""
    dims, count = codes.shape[-1], tf.reduce_sum(present)
    lengths = tf.reduce_sum(tf.square(codes), axis=1)
    distances = lengths[:, None] + lengths - 2 * tf.matmul(codes, codes, transpose_b=True)
    pairs = present[:, None] * present - tf.linalg.diag(present)
    among_codes = tf.reduce_sum(pairs * tf.exp(-tf.nn.relu(distances) / (2 * dims)))
    with_prior = (dims / (dims + 1)) ** (dims / 2) * tf.exp(-lengths / (2 * (dims + 1)))
    among_prior = (dims / (dims + 2)) ** (dims / 2)
    discrepancy = (
        tf.math.divide_no_nan(among_codes, count * (count - 1))
        - 2 * tf.math.divide_no_nan(tf.reduce_sum(present * with_prior), count)
        + among_prior
    )
    return tf.where(count > 1, discrepancy, 0.0)

"""The KL term of a variational bound."""

import keras
import tensorflow as tf

from gvae_tf.layers.gaussian import distribution, independent_normal
from gvae_tf.layers.loss_term import LossTerm


@keras.saving.register_keras_serializable("gvae_tf")
class KLDivergence(LossTerm):
    """KL(q || N(0, I)) in nats for each row of `[rows, ..., 2 * dims]`, summed within the row.

    `weight` times the mean over rows joins the model's losses. The result, `[rows]`, is not
    weighted. `mask`, `[rows, ...]`, is false for the Gaussians to leave out.

    >>> KLDivergence()(tf.constant([[2.0, 0.0]])).numpy()
    array([2.], dtype=float32)
    """

    def call(self, gaussian: tf.Tensor, mask: tf.Tensor | None = None) -> tf.Tensor:
        if mask is not None:
            # Zeros are the prior itself, which costs nothing.
            gaussian = tf.where(tf.cast(mask, tf.bool)[..., None], gaussian, 0.0)
        prior = independent_normal(tf.zeros(gaussian.shape[-1] // 2), 1.0, event_rank=1)
        divergence = distribution(gaussian).kl_divergence(prior)
        divergence = tf.reduce_sum(divergence, axis=list(range(1, divergence.shape.rank)))
        return self._added(divergence)

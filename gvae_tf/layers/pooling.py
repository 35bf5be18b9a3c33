"""One Gaussian for a group from one Gaussian for each member."""

import keras
import tensorflow as tf

from gvae_tf.layers.base import GaussianLayer, Shape, check_groups, check_rows
from gvae_tf.layers.gaussian import pack, unpack


class GroupPooling(GaussianLayer):
    """Pools `[groups, members, 2 * dims]` to `[groups, 2 * dims]`.

    `mask`, `[groups, members]`, is false for the slots that pad a short group. A group with no
    member gives N(0, I).
    """

    def call(self, members: tf.Tensor, mask: tf.Tensor | None = None) -> tf.Tensor:
        # Further axes before the groups do no harm.
        if members.shape.rank < 3:
            check_groups(members, "2 * dims")
        check_rows("a mask", mask, members.shape[:-1])
        present = tf.ones_like(members[..., :1], tf.bool)
        if mask is not None:
            present = tf.cast(mask, tf.bool)[..., None]
        occupied = tf.reduce_any(present, axis=-2)
        # Empty groups are pooled over zeros and then discarded, which keeps gradients finite.
        mean, log_variance = unpack(tf.where(present, members, 0.0))
        log_weight = tf.where(present | ~occupied[..., None, :], 0.0, -float("inf"))
        return tf.where(occupied, self.pool(mean, log_variance, log_weight), 0.0)

    def pool(self, mean: tf.Tensor, log_variance: tf.Tensor, log_weight: tf.Tensor) -> tf.Tensor:
        """Pools over axis -2. `log_weight` is 0 for a member and minus infinity for padding."""
        raise NotImplementedError

    def compute_mask(self, members: tf.Tensor, mask: tf.Tensor | None = None) -> None:
        return None

    def compute_output_shape(self, members_shape: Shape) -> Shape:
        return (*members_shape[:-2], members_shape[-1])


@keras.saving.register_keras_serializable("gvae_tf")
class MeanPooling(GroupPooling):
    """GVAE's pooling, Eq. 5: the mean of the means and the mean of the variances.

    >>> MeanPooling()(tf.constant([[[1.0, 0.0], [3.0, 0.0]]])).numpy()
    array([[2., 0.]], dtype=float32)
    """

    def pool(self, mean: tf.Tensor, log_variance: tf.Tensor, log_weight: tf.Tensor) -> tf.Tensor:
        log_share = tf.nn.log_softmax(log_weight, axis=-2)
        return pack(
            tf.reduce_sum(tf.exp(log_share) * mean, axis=-2),
            tf.reduce_logsumexp(log_share + log_variance, axis=-2),
        )


@keras.saving.register_keras_serializable("gvae_tf")
class ProductPooling(GroupPooling):
    """MLVAE's pooling, Eq. 9: precisions add, and the means are weighted by precision.

    >>> ProductPooling()(tf.constant([[[1.0, 0.0], [3.0, 0.0]]])).numpy().round(2)
    array([[ 2.  , -0.69]], dtype=float32)
    """

    def pool(self, mean: tf.Tensor, log_variance: tf.Tensor, log_weight: tf.Tensor) -> tf.Tensor:
        log_precision = log_weight - log_variance
        return pack(
            tf.reduce_sum(tf.nn.softmax(log_precision, axis=-2) * mean, axis=-2),
            -tf.reduce_logsumexp(log_precision, axis=-2),
        )

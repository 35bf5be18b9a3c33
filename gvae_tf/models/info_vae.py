"""InfoVAE (Zhao et al. 2019), which draws the batch's samples towards the prior by their MMD."""

from typing import ClassVar

import keras
import tensorflow as tf

from gvae_tf.config.models import InfoSettings
from gvae_tf.models.declarations import Term
from gvae_tf.models.group_model import Terms
from gvae_tf.models.single_code_vae import SingleCodeVAE


@keras.saving.register_keras_serializable("gvae_tf")
class InfoVAE(SingleCodeVAE):
    """`content_kl_weight` is 1 - alpha, and `mmd_weight` is alpha + lambda - 1."""

    SETTINGS = InfoSettings
    TERMS: ClassVar[dict[str, Term]] = {
        **SingleCodeVAE.TERMS,
        "mmd": Term("Distance from the prior (MMD)", "squared, times the group's size"),
    }

    def regulariser(self, posteriors: tf.Tensor, samples: tf.Tensor, present: tf.Tensor) -> Terms:
        return {"mmd": mmd_from_prior(samples, present)}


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

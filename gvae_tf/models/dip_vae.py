"""DIP-VAE (Kumar et al. 2018), which draws a covariance over the batch towards the identity."""

from typing import ClassVar

import keras
import tensorflow as tf

from gvae_tf.config.models import DIPSettings
from gvae_tf.layers.gaussian import unpack
from gvae_tf.models.declarations import Term
from gvae_tf.models.group_model import Terms
from gvae_tf.models.single_code_vae import SingleCodeVAE
from gvae_tf.models.whole_batch import batch_mean, covariance


class DIPVAE(SingleCodeVAE):
    SETTINGS = DIPSettings
    TERMS: ClassVar[dict[str, Term]] = {
        **SingleCodeVAE.TERMS,
        "covariance": Term(
            "Covariance's distance from the identity", "squared, times the group's size"
        ),
    }


@keras.saving.register_keras_serializable("gvae_tf")
class DIPVAEI(DIPVAE):
    """The covariance of the means, with its diagonal weighed ten times."""

    TITLE = "DIP-VAE-I"

    def regulariser(self, posteriors: tf.Tensor, samples: tf.Tensor, present: tf.Tensor) -> Terms:
        means, _ = unpack(posteriors)
        return {"covariance": _from_identity(covariance(means, present), 10.0)}


@keras.saving.register_keras_serializable("gvae_tf")
class DIPVAEII(DIPVAE):
    """The covariance of the samples: that of the means, plus the posteriors' mean variance."""

    TITLE = "DIP-VAE-II"

    def regulariser(self, posteriors: tf.Tensor, samples: tf.Tensor, present: tf.Tensor) -> Terms:
        means, log_variances = unpack(posteriors)
        noise = tf.linalg.diag(batch_mean(tf.exp(log_variances), present))
        return {"covariance": _from_identity(covariance(means, present) + noise, 1.0)}


def _from_identity(matrix: tf.Tensor, diagonal_weight: float) -> tf.Tensor:
    identity = tf.eye(matrix.shape[-1])
    return tf.reduce_sum(tf.square(matrix - identity) * (1 + (diagonal_weight - 1) * identity))

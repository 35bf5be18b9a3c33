"""The baselines of Vowels et al. 2020, which differ from `SingleCodeVAE` by one term alone."""

from typing import Any

import keras
import tensorflow as tf

from gvae_tf.layers.gaussian import unpack
from gvae_tf.models.batch_statistics import (
    batch_mean,
    covariance,
    distance_from_identity,
    mmd_from_prior,
)
from gvae_tf.models.single_code_vae import SingleCodeVAE


@keras.saving.register_keras_serializable("gvae_tf")
class BetaVAE(SingleCodeVAE):
    """Higgins et al. 2017: `content_kl_weight` is beta, by default 4."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("content_kl_weight", 4.0)
        super().__init__(*args, **kwargs)


class DIPVAE(SingleCodeVAE):
    """Kumar et al. 2018: draws a covariance over the batch towards the identity.

    `covariance_weight` is lambda_od, the weight of each squared entry off the diagonal.
    """

    TERMS = (*SingleCodeVAE.TERMS, "covariance")
    OPTIONS = (*SingleCodeVAE.OPTIONS, "covariance_weight")

    def __init__(self, *args: Any, covariance_weight: float = 10.0, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.covariance_weight = covariance_weight


@keras.saving.register_keras_serializable("gvae_tf")
class DIPVAEI(DIPVAE):
    """The covariance of the means, with its diagonal weighed ten times."""

    def regulariser(
        self, posteriors: tf.Tensor, samples: tf.Tensor, present: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        means, _ = unpack(posteriors)
        return {"covariance": distance_from_identity(covariance(means, present), 10.0)}


@keras.saving.register_keras_serializable("gvae_tf")
class DIPVAEII(DIPVAE):
    """The covariance of the samples: that of the means, plus the posteriors' mean variance."""

    def regulariser(
        self, posteriors: tf.Tensor, samples: tf.Tensor, present: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        means, log_variances = unpack(posteriors)
        noise = tf.linalg.diag(batch_mean(tf.exp(log_variances), present))
        return {"covariance": distance_from_identity(covariance(means, present) + noise, 1.0)}


@keras.saving.register_keras_serializable("gvae_tf")
class InfoVAE(SingleCodeVAE):
    """Zhao et al. 2019: draws the batch's samples towards the prior by their MMD.

    `content_kl_weight` is 1 - alpha, and `mmd_weight` is alpha + lambda - 1.
    """

    TERMS = (*SingleCodeVAE.TERMS, "mmd")
    OPTIONS = (*SingleCodeVAE.OPTIONS, "mmd_weight")

    def __init__(self, *args: Any, mmd_weight: float = 1000.0, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.mmd_weight = mmd_weight

    def regulariser(
        self, posteriors: tf.Tensor, samples: tf.Tensor, present: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        return {"mmd": mmd_from_prior(samples, present)}

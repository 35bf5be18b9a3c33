"""A VAE with one code, to which the baselines of Vowels et al. 2020 each add a regulariser."""

from typing import ClassVar

import keras
import tensorflow as tf

from gvae_tf.config.models import BetaSettings
from gvae_tf.models.autoencoder import Autoencoder
from gvae_tf.models.declarations import CONTENT_KL, RECONSTRUCTION, Batch, Term
from gvae_tf.models.group_model import Terms
from gvae_tf.models.whole_batch import whole_batch


class SingleCodeVAE(Autoencoder):
    """It takes the batches and arguments of `GroupModel`, and makes no use of the groups."""

    TERMS: ClassVar[dict[str, Term]] = {
        "reconstruction": RECONSTRUCTION,
        "content_kl": CONTENT_KL,
    }
    USES_GROUPS = False

    def terms(self, batch: Batch, training: bool) -> Terms:
        (content,) = self.posteriors(batch.images, training)
        sample = self.sample(content)
        regularisers = self.regulariser(*whole_batch(content, sample, mask=batch.mask))
        # Each image pays them once, as where these methods average their bound over images.
        members = tf.reduce_sum(tf.cast(batch.mask, tf.float32), axis=1)
        return {
            "reconstruction": self.reconstruction([sample], batch, training),
            "content_kl": self.kl(content, mask=batch.mask),
            **{term: value * members for term, value in regularisers.items()},
        }

    def regulariser(self, posteriors: tf.Tensor, samples: tf.Tensor, present: tf.Tensor) -> Terms:
        """Scalars for the whole batch, by name. `present`, `[N]`, is 0 for padding and else 1."""
        return {}


@keras.saving.register_keras_serializable("gvae_tf")
class BetaVAE(SingleCodeVAE):
    """Higgins et al. 2017: `content_kl_weight` is beta."""

    TITLE, SETTINGS = "beta-VAE", BetaSettings

"""Ada-GVAE (Locatello et al. 2020), which finds out for itself what a pair of images shares."""

import keras
import tensorflow as tf
import tensorflow_probability as tfp

from gvae_tf.config.models import AdaSettings
from gvae_tf.layers import MeanPooling, ProductPooling, distribution
from gvae_tf.models.declarations import Batch
from gvae_tf.models.group_model import Terms
from gvae_tf.models.single_code_vae import SingleCodeVAE

POOLINGS = {"mean": MeanPooling, "product": ProductPooling}


@keras.saving.register_keras_serializable("gvae_tf")
class AdaGVAE(SingleCodeVAE):
    """A VAE with one code. In the dimensions in which a pair's posteriors are close, both images
    take their pooled posterior. With `pooling="product"` it is the paper's Ada-ML-VAE."""

    TITLE, SETTINGS = "Ada-GVAE", AdaSettings
    USES_GROUPS = True

    def make_layers(self) -> None:
        super().make_layers()
        self.pooling = POOLINGS[self.settings.pooling]()

    def terms(self, batch: Batch, training: bool) -> Terms:
        (own,) = self.posteriors(batch.images, training)
        pooled = self.pooling(own, mask=batch.mask)
        # Once for the means, and once for the log variances.
        shared = tf.tile(shared_dimensions(own, batch.mask), [1, 2])
        content = tf.where(shared[:, None], pooled[:, None], own)
        return {
            "reconstruction": self.reconstruction([self.sample(content)], batch, training),
            "content_kl": self.kl(content, mask=batch.mask),
        }


def shared_dimensions(members: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """`[groups, dims]`: true where KL(q_1 || q_2) is below the middle of its range over the
    dimensions. In a larger group, the first member's divergences from all the others are added."""
    first, others = (distribution(part).distribution for part in (members[:, :1], members[:, 1:]))
    divergences = tfp.distributions.kl_divergence(first, others)
    totals = tf.reduce_sum(tf.where(mask[:, 1:, None], divergences, 0.0), axis=1)
    middle = (tf.reduce_max(totals, 1, keepdims=True) + tf.reduce_min(totals, 1, keepdims=True)) / 2
    return totals < middle

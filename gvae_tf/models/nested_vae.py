"""NestedVAE: Algorithm 1 of Vowels et al. 2020."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import keras
import tensorflow as tf

from gvae_tf.config.models import NestedSettings
from gvae_tf.layers import NestedBlock, distribution
from gvae_tf.layers.gaussian import unpack
from gvae_tf.models.autoencoder import Autoencoder
from gvae_tf.models.declarations import CONTENT_KL, RECONSTRUCTION, Batch, Term
from gvae_tf.models.group_model import Terms
from gvae_tf.models.whole_batch import covariance, whole_batch


class NestedCodes(NamedTuple):
    """`content` is the nested VAE's code, and `latent` the outer one's."""

    content: Any
    latent: Any
    content_stddev: Any
    latent_stddev: Any


@keras.saving.register_keras_serializable("gvae_tf")
class NestedVAE(Autoencoder):
    """An outer VAE redraws each image from its `latent`. A nested VAE predicts one image's latent
    mean from its partner's, so its code, `content`, keeps what the two share.

    A pair is a group of two, used both ways; in a larger group every other member is a partner.
    `GroupModel` describes the batches and the arguments. The `networks` are the outer VAE's.
    """

    SETTINGS = NestedSettings
    TERMS: ClassVar[dict[str, Term]] = {
        "reconstruction": RECONSTRUCTION,
        "latent_kl": Term("Outer KL"),
        "nested_error": Term("Error in predicting the partner's outer mean", "squared, a group"),
        "content_kl": CONTENT_KL,
        "latent_spread": Term(
            "Spread of the outer means",
            "s.d.",
            "The spread is no part of the loss: if it falls towards 0, the outer means are "
            "shrinking to make the prediction easy.",
        ),
    }
    CODES = DECODES_FROM = ("latent",)
    SUMMARY = (
        "This model is two autoencoders. The outer one describes a whole image by its latent code. "
        "The nested one learns to predict a partner image's latent code from it, so its own code, "
        "the content, should keep only what partners share. The last row of its redrawings is the "
        "partner that it expects, which should be average in all else."
    )
    IF_COLLAPSED = "a lower --nested_weight or --content_kl_weight, --nested_training=detached"

    def make_layers(self) -> None:
        super().make_layers()
        # With the same seed, the two VAEs would draw the same noise.
        seed = None if self.seed is None else self.seed ^ (1 << 30)
        self.nested = NestedBlock(self.dims["content"], weight=None, seed=seed)
        self.nested.build((None, None, self.dims["latent"]))

    def weigh_terms(self) -> dict[str, float]:
        own, outer, nested = self.settings, self.settings.outer_weight, self.settings.nested_weight
        return {
            "reconstruction": outer * own.reconstruction_weight,
            "latent_kl": outer * own.latent_kl_weight,
            "nested_error": nested,
            "content_kl": nested * own.content_kl_weight,
            "latent_spread": 0.0,
        }

    def terms(self, batch: Batch, training: bool) -> Terms:
        if training and batch.mask.shape[1] == 1:
            raise ValueError("Expected pairs or larger groups. Received: groups of one image")
        (latent,) = self.posteriors(batch.images, training)
        reconstruction = self.reconstruction([self.sample(latent)], batch, training)
        means, _ = unpack(latent)
        detached = tf.stop_gradient(means)
        joint = self.settings.nested_training == "joint"
        nested = self.nested(means if joint else detached, mask=batch.mask)
        variances = tf.linalg.diag_part(covariance(*whole_batch(detached, mask=batch.mask)))
        return {
            "reconstruction": reconstruction,
            "latent_kl": self.kl(latent, mask=batch.mask),
            "nested_error": nested["error"],
            "content_kl": nested["kl"],
            "latent_spread": tf.sqrt(tf.reduce_mean(variances)) * tf.ones_like(nested["kl"]),
        }

    def encode(self, images: tf.Tensor) -> NestedCodes:
        latent = distribution(self.posteriors(self.checked(images, "N"))[0])
        content = distribution(self.nested.encode(latent.mean()))
        return NestedCodes(content.mean(), latent.mean(), content.stddev(), latent.stddev())

    def redrawings(self, codes: NestedCodes) -> list[Sequence[Any]]:
        return [[codes.latent], [self.nested.decode(codes.content).numpy()]]

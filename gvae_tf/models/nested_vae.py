"""NestedVAE: Algorithm 1 of Vowels et al. 2020."""

from typing import Any

import keras
import tensorflow as tf

from gvae_tf.layers import GaussianPosterior, KLDivergence, NestedBlock, Sampling, distribution
from gvae_tf.layers.gaussian import unpack
from gvae_tf.layers.replicas import gathered, row_mean
from gvae_tf.models.autoencoder import Autoencoder, Networks
from gvae_tf.models.batch_statistics import spread
from gvae_tf.models.codes import NestedCodes
from gvae_tf.models.group_model import Groups, Statistic, merge_groups, split_groups
from gvae_tf.networks.shapes import ImageShape

NESTED_TRAININGS = ("joint", "detached")


@keras.saving.register_keras_serializable("gvae_tf")
class NestedVAE(Autoencoder):
    """An outer VAE redraws each image from its `latent`. A nested VAE predicts one image's latent
    mean from its partner's, so its code, `content`, keeps what the two share.

    A pair is a group of two, used both ways; in a larger group every other member is a partner.
    `GroupModel` describes the batches and the other arguments.

    Args:
        networks: of the outer VAE: a name, or an `(encoder, decoder)` of one code.
        outer_weight, nested_weight: gamma and lambda, which weigh the two VAEs' losses.
        latent_kl_weight, content_kl_weight: beta and beta_nest, within those losses.
        nested_training: `"joint"` is Algorithm 1, in which the outer means can shrink to make the
            prediction easy. Under `"detached"` the nested loss does not reach the outer VAE.
    """

    TERMS = ("reconstruction", "latent_kl", "nested_error", "content_kl", "latent_spread")
    OPTIONS = (
        "content_dims",
        "latent_dims",
        "outer_weight",
        "nested_weight",
        "reconstruction_weight",
        "latent_kl_weight",
        "content_kl_weight",
        "nested_training",
    )
    DECODES_FROM = ("latent",)

    def __init__(
        self,
        image_shape: ImageShape = (64, 64, 3),
        content_dims: int = 16,
        latent_dims: int = 32,
        networks: Networks = "fast",
        pixel_mean: Statistic | None = None,
        pixel_stddev: Statistic | None = None,
        outer_weight: float = 1.0,
        nested_weight: float = 0.1,
        reconstruction_weight: float = 1.0,
        latent_kl_weight: float = 1.0,
        content_kl_weight: float = 0.01,
        nested_training: str = "joint",
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(image_shape, pixel_mean, pixel_stddev, seed, **kwargs)
        if nested_training not in NESTED_TRAININGS:
            raise ValueError(
                f"Expected nested_training in {NESTED_TRAININGS}. Received: {nested_training!r}"
            )
        self.content_dims, self.latent_dims = content_dims, latent_dims
        self.outer_weight, self.nested_weight = outer_weight, nested_weight
        self.reconstruction_weight = reconstruction_weight
        self.latent_kl_weight, self.content_kl_weight = latent_kl_weight, content_kl_weight
        self.nested_training = nested_training

        self.latent_posterior = GaussianPosterior(latent_dims)
        self.sample = Sampling(seed)
        self.latent_kl = KLDivergence(outer_weight * latent_kl_weight)
        # With the same seed, the two VAEs would draw the same noise.
        nested_seed = None if seed is None else seed ^ (1 << 30)
        self.nested = NestedBlock(
            content_dims, weight=nested_weight, kl_weight=content_kl_weight, seed=nested_seed
        )
        self.nested.build((None, None, latent_dims))
        self._build_networks(networks)

    def call(self, groups: Groups, training: bool = False) -> dict[str, tf.Tensor]:
        pixels, mask = self._unpack(groups)
        if training and mask.shape[1] == 1:
            raise ValueError("Expected pairs or larger groups. Received: groups of one image")
        latent = split_groups(self._posterior(pixels, training), mask)
        reconstruction = self._reconstruction([self.sample(latent)], pixels, mask, training)
        weight = self.outer_weight * self.reconstruction_weight
        self.add_loss(weight * row_mean(reconstruction))

        means, _ = unpack(latent)
        detached = tf.stop_gradient(means)
        nested = self.nested(means if self.nested_training == "joint" else detached, mask=mask)
        latent_spread = spread(
            *(gathered(merge_groups(x)) for x in (detached, tf.cast(mask, "float32")))
        )
        return {
            "reconstruction": reconstruction,
            "latent_kl": self.latent_kl(latent, mask=mask),
            "nested_error": nested["error"],
            "content_kl": nested["kl"],
            # Of the whole batch, and no part of the loss.
            "latent_spread": latent_spread * tf.ones_like(reconstruction),
        }

    def encode(self, images: tf.Tensor) -> NestedCodes:
        """The codes of uint8 images `[N, H, W, C]`, each from its own image alone."""
        latent = distribution(self._posterior(self._standardised(images, "N"), training=False))
        content = distribution(self.nested.encode(latent.mean()))
        return NestedCodes(content.mean(), latent.mean(), content.stddev(), latent.stddev())

    def decode(self, latent: tf.Tensor) -> tf.Tensor:
        """uint8 images `[N, H, W, C]` from `[N, latent_dims]`."""
        return self._images(latent)

    def _posterior(self, pixels: tf.Tensor, training: bool) -> tf.Tensor:
        return self.latent_posterior(self.encoder(pixels, training=training))

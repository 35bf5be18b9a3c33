"""A VAE with one code, to which the baselines each add a regulariser."""

from typing import Any, ClassVar

import tensorflow as tf

from gvae_tf.layers import GaussianPosterior, KLDivergence, Sampling, distribution
from gvae_tf.layers.replicas import gathered, row_mean
from gvae_tf.models.autoencoder import Autoencoder, Networks
from gvae_tf.models.codes import SingleCode
from gvae_tf.models.group_model import Groups, Statistic, merge_groups, split_groups
from gvae_tf.networks.shapes import ImageShape


class SingleCodeVAE(Autoencoder):
    """It takes the batches of the other models, and makes no use of their groups.

    `GroupModel` describes the batches and the other arguments.

    Args:
        networks: a name, or an `(encoder, decoder)` pair of one code.
    """

    TERMS: ClassVar[tuple[str, ...]] = ("reconstruction", "content_kl")
    OPTIONS: ClassVar[tuple[str, ...]] = (
        "content_dims",
        "reconstruction_weight",
        "content_kl_weight",
    )
    DECODES_FROM = ("content",)

    def __init__(
        self,
        image_shape: ImageShape = (64, 64, 3),
        content_dims: int = 16,
        networks: Networks = "fast",
        pixel_mean: Statistic | None = None,
        pixel_stddev: Statistic | None = None,
        reconstruction_weight: float = 1.0,
        content_kl_weight: float = 1.0,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(image_shape, pixel_mean, pixel_stddev, seed, **kwargs)
        self.content_dims = content_dims
        self.reconstruction_weight = reconstruction_weight
        self.content_kl_weight = content_kl_weight

        self.content_posterior = GaussianPosterior(content_dims)
        self.sample = Sampling(seed)
        self.content_kl = KLDivergence(content_kl_weight)
        self._build_networks(networks)

    def call(self, groups: Groups, training: bool = False) -> dict[str, tf.Tensor]:
        pixels, mask = self._unpack(groups)
        content = split_groups(self._posterior(pixels, training), mask)
        sample = self.sample(content)
        reconstruction = self._reconstruction([sample], pixels, mask, training)
        self.add_loss(self.reconstruction_weight * row_mean(reconstruction))
        terms = {
            "reconstruction": reconstruction,
            "content_kl": self.content_kl(content, mask=mask),
        }

        present = tf.cast(mask, tf.float32)
        batch = (gathered(merge_groups(values)) for values in (content, sample, present))
        for name, value in self.regulariser(*batch).items():
            # Each image pays it once, as where these methods average their bound over images.
            terms[name] = value * tf.reduce_sum(present, axis=1)
            self.add_loss(getattr(self, f"{name}_weight") * row_mean(terms[name]))
        return terms

    def regulariser(
        self, posteriors: tf.Tensor, samples: tf.Tensor, present: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """Scalars for the whole batch, by name. `present`, `[N]`, is 0 for padding and else 1."""
        return {}

    def encode(self, images: tf.Tensor) -> SingleCode:
        """The code of uint8 images `[N, H, W, C]`, each from its own image alone."""
        content = distribution(self._posterior(self._standardised(images, "N"), training=False))
        return SingleCode(content.mean(), content.stddev())

    def decode(self, content: tf.Tensor) -> tf.Tensor:
        """uint8 images `[N, H, W, C]` from `[N, content_dims]`."""
        return self._images(content)

    def _posterior(self, pixels: tf.Tensor, training: bool) -> tf.Tensor:
        return self.content_posterior(self.encoder(pixels, training=training))

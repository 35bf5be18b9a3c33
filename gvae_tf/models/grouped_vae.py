"""The variational bound over groups of images."""

from typing import Any, ClassVar

import tensorflow as tf

from gvae_tf.layers import GaussianPosterior, KLDivergence, MeanPooling, Sampling, distribution
from gvae_tf.layers.pooling import GroupPooling
from gvae_tf.layers.replicas import row_mean
from gvae_tf.layers.shape_checks import check_rows
from gvae_tf.models.autoencoder import Autoencoder, Networks
from gvae_tf.models.codes import Codes, SingleCode
from gvae_tf.models.group_model import Groups, Statistic, split_groups
from gvae_tf.networks.shapes import ImageShape


class GroupedVAE(Autoencoder):
    """A VAE with a content code z for each group and a transformation code y for each image.

    Its loss is minus the bound of Eq. 6, averaged over groups. `GroupModel` describes the batches
    and the other arguments.

    Args:
        content_dims: the paper's M.
        transformation_dims: the paper's L. A large one can take the content too.
        networks: a name, or an `(encoder, decoder)` pair; see `gvae_tf.networks`.
        reconstruction_weight, content_kl_weight, transformation_kl_weight: all 1 in the paper.
    """

    TERMS: ClassVar[tuple[str, ...]] = ("reconstruction", "content_kl", "transformation_kl")
    OPTIONS: ClassVar[tuple[str, ...]] = (
        "content_dims",
        "transformation_dims",
        *(f"{term}_weight" for term in TERMS),
    )
    DECODES_FROM = ("content", "transformation")
    pooling_layer: ClassVar[type[GroupPooling] | None]

    def __init__(
        self,
        image_shape: ImageShape = (64, 64, 3),
        content_dims: int = 16,
        transformation_dims: int = 3,
        networks: Networks = "fast",
        pixel_mean: Statistic | None = None,
        pixel_stddev: Statistic | None = None,
        reconstruction_weight: float = 1.0,
        content_kl_weight: float = 1.0,
        transformation_kl_weight: float = 1.0,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(image_shape, pixel_mean, pixel_stddev, seed, **kwargs)
        self.content_dims, self.transformation_dims = content_dims, transformation_dims
        self.reconstruction_weight = reconstruction_weight
        self.content_kl_weight = content_kl_weight
        self.transformation_kl_weight = transformation_kl_weight

        self.content_posterior = GaussianPosterior(content_dims)
        self.transformation_posterior = GaussianPosterior(transformation_dims)
        self.pooling = self.pooling_layer() if self.pooling_layer else None
        self.sample = Sampling(seed)
        self.content_kl = KLDivergence(content_kl_weight)
        self.transformation_kl = KLDivergence(transformation_kl_weight)
        self._build_networks(networks)

    def call(self, groups: Groups, training: bool = False) -> dict[str, tf.Tensor]:
        pixels, mask = self._unpack(groups)
        return self._bound(*self._posteriors(pixels, training), pixels, mask, training)

    def _bound(
        self,
        content: tf.Tensor,
        transformation: tf.Tensor,
        pixels: tf.Tensor,
        mask: tf.Tensor,
        training: bool,
    ) -> dict[str, tf.Tensor]:
        """Adds its terms to the loss, from each image's posteriors."""
        content, transformation = split_groups(content, mask), split_groups(transformation, mask)
        if self.pooling is None:
            content_kl = self.content_kl(content, mask=mask)
            content_sample = self.sample(content)
        else:
            content = self.pooling(content, mask=mask)
            content_kl = self.content_kl(content)
            content_sample = tf.tile(self.sample(content)[:, None], [1, tf.shape(mask)[1], 1])

        samples = content_sample, self.sample(transformation)
        reconstruction = self._reconstruction(samples, pixels, mask, training)
        self.add_loss(self._likelihood_weight * row_mean(reconstruction))
        return {
            "reconstruction": reconstruction,
            "content_kl": content_kl,
            "transformation_kl": self.transformation_kl(transformation, mask=mask),
        }

    @property
    def _likelihood_weight(self) -> float:
        return self.reconstruction_weight

    def encode(self, images: tf.Tensor) -> Codes:
        """The codes of uint8 images `[N, H, W, C]`, each from its own image alone."""
        pixels = self._standardised(images, "N")
        content, transformation = map(distribution, self._posteriors(pixels, training=False))
        return Codes(
            content.mean(), transformation.mean(), content.stddev(), transformation.stddev()
        )

    def encode_groups(self, images: tf.Tensor, mask: tf.Tensor | None = None) -> SingleCode:
        """The pooled content of uint8 `[groups, members, H, W, C]`. `VAE` takes their mean."""
        pixels, present = self._unpack(images)
        if mask is not None:
            check_rows("a mask", mask := tf.cast(mask, tf.bool), present.shape)
            present &= mask
        members = split_groups(self._posteriors(pixels, training=False)[0], present)
        content = distribution((self.pooling or MeanPooling())(members, mask=present))
        return SingleCode(content.mean(), content.stddev())

    def decode(self, content: tf.Tensor, transformation: tf.Tensor) -> tf.Tensor:
        """uint8 images `[N, H, W, C]` from `[N, content_dims]` and `[N, transformation_dims]`."""
        return self._images(content, transformation)

    def _posteriors(self, pixels: tf.Tensor, training: bool) -> tuple[tf.Tensor, tf.Tensor]:
        content, transformation = self.encoder(pixels, training=training)
        return self.content_posterior(content), self.transformation_posterior(transformation)

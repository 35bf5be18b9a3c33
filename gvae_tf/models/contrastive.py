"""The rival to `ContrastiveGVAE`: its content encoder, with nothing to draw."""

from typing import Any

import keras
import tensorflow as tf

from gvae_tf.layers import GaussianPosterior
from gvae_tf.layers.gaussian import unpack
from gvae_tf.models import contrastive_terms
from gvae_tf.models.codes import ContentCode
from gvae_tf.models.contrastive_terms import ContrastiveTerms
from gvae_tf.models.group_model import GroupModel, Groups, Statistic
from gvae_tf.models.own_networks import checked_networks
from gvae_tf.networks import family
from gvae_tf.networks.shapes import ImageShape


@keras.saving.register_keras_serializable("gvae_tf")
class Contrastive(GroupModel):
    """An encoder trained by the contrastive terms alone. `ContrastiveGVAE` describes them.

    Args:
        networks: a name, or `(encoder,)` of one code. Its log variances are not used.
    """

    TERMS = contrastive_terms.TERMS
    OPTIONS = ("content_dims", *contrastive_terms.OPTIONS)

    def __init__(
        self,
        image_shape: ImageShape = (64, 64, 3),
        content_dims: int = 128,
        networks: str | tuple[keras.Model] = "conv",
        *,
        pixel_mean: Statistic | None = None,
        pixel_stddev: Statistic | None = None,
        contrast_weight: float = 10.0,
        altered_contrast_weight: float = 10.0,
        class_spread_weight: float = 25.0,
        temperature: float = 0.05,
        splice_share: float = 0.75,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(image_shape, pixel_mean, pixel_stddev, seed, **kwargs)
        if not (contrast_weight or altered_contrast_weight):
            raise ValueError("Expected a contrast_weight or an altered_contrast_weight above 0.")
        self.content_dims = content_dims
        self.contrast_weight, self.class_spread_weight = contrast_weight, class_spread_weight
        self.altered_contrast_weight = altered_contrast_weight
        self.temperature, self.splice_share = temperature, splice_share

        self.content_posterior = GaussianPosterior(content_dims)
        self.contrastive_terms = ContrastiveTerms(
            **{name: getattr(self, name) for name in contrastive_terms.OPTIONS}, seed=seed
        )
        if isinstance(networks, str):
            networks = (family(networks, self.image_shape).encoder(self.image_shape, content_dims),)
        (self.encoder,) = checked_networks(
            networks, self.image_shape, {"content": content_dims}, decodes=False
        )
        self._finish_building()

    def call(self, groups: Groups, training: bool = False) -> dict[str, tf.Tensor]:
        def content_of(images: tf.Tensor) -> tf.Tensor:
            return self._content(self._unpack(images)[0], training)

        pixels, mask = self._unpack(groups)
        content = self._content(pixels, training)
        return self.contrastive_terms(content, groups, mask, content_of=content_of)

    def encode(self, images: tf.Tensor) -> ContentCode:
        """The code of uint8 images `[N, H, W, C]`, each from its own image alone."""
        return ContentCode(self._content(self._standardised(images, "N"), training=False))

    def _content(self, pixels: tf.Tensor, training: bool) -> tf.Tensor:
        return unpack(self.content_posterior(self.encoder(pixels, training=training)))[0]

"""The model that we recommend."""

import math
from typing import Any

import keras
import tensorflow as tf

from gvae_tf.layers import ClassLeak
from gvae_tf.layers.gaussian import unpack
from gvae_tf.models import contrastive_terms
from gvae_tf.models.autoencoder import Networks
from gvae_tf.models.contrastive_terms import ContrastiveTerms
from gvae_tf.models.group_model import Groups, as_batch, split_groups
from gvae_tf.models.variants import GVAE
from gvae_tf.networks.shapes import ImageShape

# The likelihood counts an image of any size as this many pixel values, so that one set of weights
# fits all sizes. Counted in full, it pays the transformation to carry the content too.
VALUES_COUNTED = 784
# Smaller classes differ in their transformations by chance, and hiding that would ruin the code.
SMALLEST_LEAK_CLASS = 24


@keras.saving.register_keras_serializable("gvae_tf")
class ContrastiveGVAE(GVAE):
    """GVAE whose content is also trained to tell classes apart, real ones and altered ones.

    Where groups can share a class, give each batch a `class_id`, `[groups]`, as `group_batches`
    does: else every group counts as a class of its own. `GroupedVAE` describes the other arguments.

    Args:
        contrast_weight, altered_contrast_weight: of `layers.Contrast` on the batch, and on its
            altered copy.
        class_spread_weight: of `layers.ClassSpread`.
        leak_weight: of `layers.ClassLeak` on the transformation, which lets that code be large. It
            passes over classes of fewer than 24 images, if the batch gives each `class_size`.
        temperature: of both contrasts.
        splice_share: the share of altered batches in which each group is half another class.
    """

    TERMS = (*GVAE.TERMS, *contrastive_terms.TERMS, "leak")
    OPTIONS = (*GVAE.OPTIONS, *contrastive_terms.OPTIONS, "leak_weight")

    def __init__(
        self,
        image_shape: ImageShape = (64, 64, 3),
        content_dims: int = 128,
        transformation_dims: int = 16,
        networks: Networks = "conv",
        *,
        content_kl_weight: float = 0.02,
        contrast_weight: float = 10.0,
        altered_contrast_weight: float = 10.0,
        class_spread_weight: float = 75.0,
        leak_weight: float = 1000.0,
        temperature: float = 0.05,
        splice_share: float = 0.75,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            image_shape,
            content_dims,
            transformation_dims,
            networks,
            content_kl_weight=content_kl_weight,
            **kwargs,
        )
        self.contrast_weight, self.class_spread_weight = contrast_weight, class_spread_weight
        self.altered_contrast_weight = altered_contrast_weight
        self.temperature, self.splice_share = temperature, splice_share
        self.leak_weight, self.leak = leak_weight, ClassLeak(leak_weight)
        self.contrastive_terms = ContrastiveTerms(
            **{name: getattr(self, name) for name in contrastive_terms.OPTIONS}, seed=self.seed
        )

    def call(self, groups: Groups, training: bool = False) -> dict[str, tf.Tensor]:
        def content_of(images: tf.Tensor) -> tf.Tensor:
            return unpack(self._posteriors(self._unpack(images)[0], training)[0])[0]

        pixels, mask = self._unpack(groups)
        content, transformation = self._posteriors(pixels, training)
        return {
            **self._bound(content, transformation, pixels, mask, training),
            **self.contrastive_terms(unpack(content)[0], groups, mask, content_of=content_of),
            "leak": self._leak(transformation, groups, mask),
        }

    def _leak(self, transformation: tf.Tensor, groups: Groups, mask: tf.Tensor) -> tf.Tensor:
        batch, means = as_batch(groups), split_groups(unpack(transformation)[0], mask)
        if "class_size" in batch:
            mask &= tf.reshape(batch["class_size"], [-1, 1]) >= SMALLEST_LEAK_CLASS
        return self.leak(means, batch.get("class_id"), mask=mask)

    @property
    def _likelihood_weight(self) -> float:
        return self.reconstruction_weight * VALUES_COUNTED / math.prod(self.image_shape)

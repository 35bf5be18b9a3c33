"""The three models of Hosoya 2019, which differ only in how a group shares its content."""

from collections.abc import Sequence
from typing import ClassVar

import keras
import tensorflow as tf

from gvae_tf.config.models import GroupedSettings, ModelSettings
from gvae_tf.layers import MeanPooling, ProductPooling, distribution
from gvae_tf.layers.pooling import GroupPooling
from gvae_tf.models.autoencoder import Autoencoder
from gvae_tf.models.declarations import CONTENT_KL, RECONSTRUCTION, Batch, SingleCode, Term
from gvae_tf.models.group_model import Terms


class GroupedVAE(Autoencoder):
    """A VAE with a content code z for each group and a transformation code y for each image.

    Its loss is minus the bound of Eq. 6, averaged over groups. `GroupModel` describes the batches
    and the arguments.
    """

    SETTINGS: ClassVar[type[ModelSettings]] = GroupedSettings
    TERMS: ClassVar[dict[str, Term]] = {
        "reconstruction": RECONSTRUCTION,
        "content_kl": CONTENT_KL,
        "transformation_kl": Term("Transformation KL"),
    }
    CODES = DECODES_FROM = ("content", "transformation")
    POOLS = True
    SUMMARY = (
        "This model describes an image by two codes: its content (what it shows, such as who) and "
        "its transformation (how it appears, such as the pose)."
    )
    IF_COLLAPSED = "fewer --transformation_dims"
    POOLING: ClassVar[type[GroupPooling]] = MeanPooling

    def make_layers(self) -> None:
        super().make_layers()
        self.pooling = self.POOLING()

    def terms(self, batch: Batch, training: bool) -> Terms:
        content, transformation = self.posteriors(batch.images, training)
        return self.bound(content, transformation, batch, training)

    def bound(
        self, content: tf.Tensor, transformation: tf.Tensor, batch: Batch, training: bool
    ) -> Terms:
        """Its terms, from each image's posteriors."""
        mask = batch.mask
        if self.USES_GROUPS:
            content = self.pooling(content, mask=mask)
            content_kl = self.kl(content)
            content_sample = tf.tile(self.sample(content)[:, None], [1, tf.shape(mask)[1], 1])
        else:
            content_kl, content_sample = self.kl(content, mask=mask), self.sample(content)
        samples = content_sample, self.sample(transformation)
        return {
            **self.drawing_terms(samples, batch, training),
            "content_kl": content_kl,
            "transformation_kl": self.kl(transformation, mask=mask),
        }

    def drawing_terms(self, samples: Sequence[tf.Tensor], batch: Batch, training: bool) -> Terms:
        return {"reconstruction": self.reconstruction(samples, batch, training)}

    def encode_groups(self, images: tf.Tensor, mask: tf.Tensor | None = None) -> SingleCode:
        """The pooled content of uint8 `[groups, members, H, W, C]`. `VAE` takes their mean."""
        batch = self.as_batch(images if mask is None else {"images": images, "mask": mask})
        content = distribution(self.pooling(self.posteriors(batch.images)[0], mask=batch.mask))
        return SingleCode(content.mean(), content.stddev())


@keras.saving.register_keras_serializable("gvae_tf")
class GVAE(GroupedVAE):
    """A group's content posterior is the average of its members' (Eq. 5)."""


@keras.saving.register_keras_serializable("gvae_tf")
class MLVAE(GroupedVAE):
    """A group's content posterior is the product of its members' (Eq. 9)."""

    POOLING = ProductPooling


@keras.saving.register_keras_serializable("gvae_tf")
class VAE(GroupedVAE):
    """Both codes but no grouping: each image is a group of one, whatever batch it comes in."""

    USES_GROUPS = False

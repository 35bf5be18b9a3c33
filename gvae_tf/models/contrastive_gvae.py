"""The model that we recommend."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import keras
import tensorflow as tf

from gvae_tf.config.models import ContrastiveGVAESettings
from gvae_tf.layers import ClassLeak, replicas
from gvae_tf.layers.gaussian import unpack
from gvae_tf.models.autoencoder import surprise_at
from gvae_tf.models.contrastive import Contrasting
from gvae_tf.models.declarations import PERCEPTUAL, Batch, Description, Term
from gvae_tf.models.exercises import exercises
from gvae_tf.models.group_change import changed
from gvae_tf.models.group_model import Terms, merge_groups, split_groups
from gvae_tf.models.grouped_vae import GVAE
from gvae_tf.networks.scaling import resized
from gvae_tf.networks.unet import Sources, UNet

# The likelihood counts an image of any size as this many pixel values, so that one set of weights
# fits all sizes. At full weight, the model learns to hide identity in the transformation code.
VALUES_COUNTED = 784
# The pictures of a smaller class can be learnt by heart and set apart, which would take the leak
# term far below 0 and ruin the code. So together, a batch's small classes never earn by it.
LARGE_CLASS = 24
# Of a group's change. The transformation is read from pictures that each have one of their own.
JITTER = 0.5


@keras.saving.register_keras_serializable("gvae_tf")
class ContrastiveGVAE(Contrasting, GVAE):
    """GVAE whose content is also trained to tell classes apart, real ones and altered ones.

    The leak term, `layers.ClassLeak` on the transformation, lets that code be large. With
    `networks=("conv", "unet")`, its decoder sees the content picture.
    """

    TITLE, SETTINGS = "contrastive GVAE", ContrastiveGVAESettings
    TERMS: ClassVar[dict[str, Term]] = {
        **GVAE.TERMS,
        **Contrasting.TERMS,
        "leak": Term(
            "Leak of the class into the transformation",
            "times the group's size",
            "The leak term stays near 0 while the transformation says nothing of the class.",
        ),
    }
    SPARE_CODES: ClassVar[dict[str, str]] = {
        "transformation": "The transformation code is unused, so swaps do not follow it. If the "
        "images of a group do differ, train longer or with a lower --leak_weight."
    }

    def make_layers(self) -> None:
        super().make_layers()
        self.leak = ClassLeak(None, name="leak")

    def weigh_terms(self) -> dict[str, float]:
        weights = super().weigh_terms()
        weights["reconstruction"] *= VALUES_COUNTED / math.prod(self.drawn_shape)
        return weights

    @property
    def sees_pictures(self) -> bool:
        return isinstance(self.decoder, UNet)

    @property
    def _group_change(self) -> float:
        return 1.0 if self.settings.group_change is None else self.settings.group_change

    def terms(self, batch: Batch, training: bool) -> Terms:
        content, transformation = self.posteriors(batch.images, training)
        content = content if batch.cached is None else batch.cached
        if training and self.sees_pictures and self._group_change:
            transformation = self.posteriors(self._jittered(batch.images))[1]
        return {
            **self.bound(content, transformation, batch, training),
            **self.contrasts(content, batch, training),
            "leak": self._leak(unpack(transformation)[0], batch),
        }

    def _jittered(self, groups: tf.Tensor) -> tf.Tensor:
        alone = tf.cast(merge_groups(groups), tf.float32)[:, None]
        new = changed(alone, self.sample.seed_generator, JITTER * self._group_change)[:, 0]
        return split_groups(tf.cast(new + 0.5, tf.uint8), groups)

    def _leak(self, means: tf.Tensor, batch: Batch) -> tf.Tensor:
        leak = self.leak(means, batch.class_id, mask=batch.mask)
        if batch.class_size is None:
            return leak
        is_small = tf.reshape(batch.class_size, [-1]) < LARGE_CLASS
        of_small = tf.reduce_sum(replicas.gathered(tf.stop_gradient(tf.where(is_small, leak, 0.0))))
        return tf.where(is_small & (of_small < 0), 0.0, leak)

    def drawing_terms(self, samples: Sequence[tf.Tensor], batch: Batch, training: bool) -> Terms:
        if not self.sees_pictures:
            return super().drawing_terms(samples, batch, training)
        pictures = split_groups(self._at_drawn_size(merge_groups(batch.images)), batch.mask)
        seed = self.sample.seed_generator
        given = exercises(pictures, samples[0], samples[1], batch.mask, seed, self._group_change)
        sources = given.sources._replace(pictures=self.standardised(given.sources.pictures))
        drawn = tf.cast(
            self.decoder.draw(given.transformations, sources, given.content), tf.float32
        )
        # Each term counts as if every member had been drawn.
        members = tf.reduce_sum(tf.cast(batch.mask, tf.float32), 1)
        return {
            term: members * tf.math.unsorted_segment_mean(values, given.groups, tf.size(members))
            for term, values in self.compared(given.truths, drawn).items()
        }

    def compared(self, truths: tf.Tensor, drawn: tf.Tensor) -> Terms:
        """For each of the `truths`, pixels from 0 to 255, and what was `drawn` for it."""
        return {"reconstruction": surprise_at(self.standardised(truths), drawn)}

    def redraw(
        self, images: tf.Tensor, transformation: tf.Tensor, mask: tf.Tensor | None = None
    ) -> tf.Tensor:
        """Of several pictures, a decoder that sees them takes the one in the nearest pose."""
        if not self.sees_pictures:
            return super().redraw(images, transformation, mask)
        if len(images.shape) > 1 + len(self.image_shape):
            images = self.nearest_in_pose(images, transformation, mask)
        own = unpack(self.posteriors(images := self.checked(images, "N"))[1])[0]
        sources = Sources(self.standardised(self._at_drawn_size(images)), own)
        return self.as_images(tf.cast(self.decoder.draw(transformation, sources), tf.float32))

    def nearest_in_pose(
        self, groups: tf.Tensor, transformation: tf.Tensor, mask: tf.Tensor | None = None
    ) -> tf.Tensor:
        """Of each of uint8 `groups`, `[N, members, H, W, C]`, the member nearest to its row of
        `transformation`. A blend of several would be blurred."""
        groups = self.checked(groups, "N", "members")
        own = unpack(self.posteriors(groups)[1])[0]
        distances = tf.reduce_sum(tf.square(own - tf.expand_dims(transformation, 1)), -1)
        distances = distances if mask is None else tf.where(mask, distances, tf.float32.max)
        return tf.gather(groups, tf.argmin(distances, 1, tf.int32), batch_dims=1)

    @classmethod
    def describe(cls, settings: Any) -> Description:
        about = super().describe(settings)
        about.terms["perceptual"] = PERCEPTUAL
        return about

    def _at_drawn_size(self, images: tf.Tensor) -> tf.Tensor:
        return resized(tf.cast(images, tf.float32), self.drawn_shape)

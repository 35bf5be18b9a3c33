"""The model that we recommend."""

import math
import statistics
from collections.abc import Collection
from typing import Any, ClassVar

import keras
import tensorflow as tf

from gvae_tf.config.models import ContrastiveGVAESettings
from gvae_tf.layers import ClassLeak
from gvae_tf.layers.gaussian import unpack
from gvae_tf.models.contrastive import Contrasting
from gvae_tf.models.declarations import Batch, Description, Term
from gvae_tf.models.group_model import Terms
from gvae_tf.models.grouped_vae import GVAE

# The likelihood counts an image of any size as this many pixel values, so that one set of weights
# fits all sizes. At full weight, the model learns to hide identity in the transformation code.
VALUES_COUNTED = 784
# Smaller classes differ in their transformations by chance, and hiding that would ruin the code.
SMALLEST_LEAK_CLASS = 24


@keras.saving.register_keras_serializable("gvae_tf")
class ContrastiveGVAE(Contrasting, GVAE):
    """GVAE whose content is also trained to tell classes apart, real ones and altered ones.

    The leak term, `layers.ClassLeak` on the transformation, lets that code be large. It passes over
    small classes, if the batch gives each `class_size`.
    """

    TITLE, SETTINGS = "contrastive GVAE", ContrastiveGVAESettings
    TERMS: ClassVar[dict[str, Term]] = {
        **GVAE.TERMS,
        **Contrasting.TERMS,
        "leak": Term(
            "Leak of the class into the transformation",
            "times the group's size",
            f"The leak term is measured on the classes of {SMALLEST_LEAK_CLASS} images or more. It "
            "stays near 0 while the transformation says nothing of those classes.",
        ),
    }
    SPARE_CODES: ClassVar[dict[str, str]] = {
        "transformation": "The transformation code is unused, so swaps do not follow it. If the "
        "images of a group do differ, train longer or with a lower --leak_weight."
    }

    def make_layers(self) -> None:
        super().make_layers()
        self.leak = ClassLeak(None)

    def weigh_terms(self) -> dict[str, float]:
        weights = super().weigh_terms()
        weights["reconstruction"] *= VALUES_COUNTED / math.prod(self.drawn_shape)
        return weights

    def terms(self, batch: Batch, training: bool) -> Terms:
        content, transformation = self.posteriors(batch.images, training)
        content, large = content if batch.cached is None else batch.cached, batch.mask
        if batch.class_size is not None:
            large &= tf.reshape(batch.class_size, [-1, 1]) >= SMALLEST_LEAK_CLASS
        return {
            **self.bound(content, transformation, batch, training),
            **self.contrasts(content, batch, training),
            "leak": self.leak(unpack(transformation)[0], batch.class_id, mask=large),
        }

    @classmethod
    def describe(cls, settings: Any, class_sizes: Collection[int] = ()) -> Description:
        about = super().describe(settings)
        # On a few large classes the term stays near 0, whatever leaks of the others.
        if class_sizes and statistics.median(class_sizes) < SMALLEST_LEAK_CLASS:
            del about.terms["leak"]
            about.curve_notes.append(
                "The leak term was switched off for most classes or all, because it needs "
                f"{SMALLEST_LEAK_CLASS} images of a class. So it did not keep the class out of the "
                "transformation, and it has no curve."
            )
        return about

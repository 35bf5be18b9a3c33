"""A model of your own, from its class to its report and export."""

import sys

import tensorflow as tf

from gvae_tf import GVAE, data
from gvae_tf.config import kinds, setting
from gvae_tf.config.models import GroupedSettings
from gvae_tf.layers import distribution
from gvae_tf.models import Batch, Term
from gvae_tf.use import TrainedModel, fit


class AgreeingSettings(GroupedSettings):
    disagreement_weight: float = setting(10.0, kinds.WEIGHT, "Weighs the members' disagreement.")


class AgreeingGVAE(GVAE):
    """Each member also pays for its distance from the content of its group."""

    SETTINGS = AgreeingSettings
    TERMS = GVAE.TERMS | {"disagreement": Term("Disagreement within a group", "squared")}

    def terms(self, batch: Batch, training: bool) -> dict[str, tf.Tensor]:
        content, transformation = self.posteriors(batch.images, training)
        pooled = distribution(self.pooling(content, mask=batch.mask)).mean()
        distances = tf.reduce_sum((distribution(content).mean() - pooled[:, None]) ** 2, axis=-1)
        disagreement = tf.reduce_sum(tf.where(batch.mask, distances, 0.0), axis=1)
        return self.bound(content, transformation, batch, training) | {"disagreement": disagreement}


if __name__ == "__main__":
    # Usage: python examples/own_model.py RUN_DIR
    sprites = data.load("drawn_sprites", "test")
    images, names = sprites.images, sprites.class_ids
    fit(images, names, run_dir=sys.argv[1], model=AgreeingGVAE, disagreement_weight=3, steps=300)

    model = TrainedModel(sys.argv[1], model=AgreeingGVAE)
    gallery = model.gallery(images[::20], names[::20], threshold=-1)
    (answer,) = gallery.identify(model.embed(images[1:2]))
    print(f"A new picture of character {names[1]} is named {answer.name}.")

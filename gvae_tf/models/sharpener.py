"""The model that a drawing stage trains when it has a network for the perceptual loss."""

import math
from typing import Any, ClassVar, Self

import tensorflow as tf

from gvae_tf.models.contrastive_gvae import ContrastiveGVAE
from gvae_tf.models.declarations import PERCEPTUAL, Term
from gvae_tf.models.group_model import GroupModel, Terms
from gvae_tf.networks.resnet import ResNetStart

# A picture's perceptual loss costs twice as much as drawing it, so only one in so many has it. It
# is fewer in larger pictures, whose cost grows faster than that of drawing them.
PERCEIVED_EVERY, UP_TO_SIDE = 3, 64


class Sharpener(ContrastiveGVAE):
    """Also compares drawings with the true pictures in the features of `perceiver`. That network
    serves training alone, so the run's own model does not hold it."""

    TERMS: ClassVar[dict[str, Term]] = {**ContrastiveGVAE.TERMS, "perceptual": PERCEPTUAL}

    @classmethod
    def around(cls, model: GroupModel, perceiver: ResNetStart, seed: int) -> Self:
        """Shares the networks of `model`."""
        arguments: dict[str, Any] = model.arguments() | {"seed": seed}
        sharpener = cls(**arguments, networks=model.networks)
        sharpener.perceiver.set_weights(perceiver.get_weights())
        return sharpener

    def make_layers(self) -> None:
        super().make_layers()
        self.perceiver = ResNetStart(name="perceiver")

    def compared(self, truths: tf.Tensor, drawn: tf.Tensor) -> Terms:
        every = PERCEIVED_EVERY * max(1, round(max(self.drawn_shape) / UP_TO_SIDE))
        # From the end, where the pictures that are drawn from a code are.
        some = tf.range(tf.shape(truths)[0] - 1, -1, -every)
        ours = self.perceiver(tf.gather(drawn, some) * self.pixel_stddev + self.pixel_mean)
        theirs = self.perceiver(tf.gather(truths, some))
        distances = tf.add_n([*map(_relative_distance, theirs, ours, strict=True)])
        spread = tf.scatter_nd(some[:, None], every * distances, tf.shape(truths)[:1])
        return super().compared(truths, drawn) | {"perceptual": spread}


def _relative_distance(truths: tf.Tensor, drawn: tf.Tensor) -> tf.Tensor:
    """Each picture's mean absolute difference, over the mean size of the true features."""
    truths, drawn = (
        tf.reshape(tf.cast(one, tf.float32), [-1, math.prod(one.shape[1:])])
        for one in (truths, drawn)
    )
    return tf.reduce_mean(tf.abs(drawn - truths), 1) / (tf.reduce_mean(truths) + 1e-6)

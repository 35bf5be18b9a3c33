"""What a decoder that sees pictures practises on: each group's members, drawn from each other."""

from typing import NamedTuple

import keras
import tensorflow as tf

from gvae_tf.models.group_change import changed
from gvae_tf.models.group_model import merge_groups
from gvae_tf.networks.unet import Sources

# Of each group, so many pictures are drawn from a classmate's. More groups teach more than members.
FROM_PICTURES = 2
# One group in so many also has a picture drawn from its content code.
FROM_CODE_EVERY = 3


class Exercises(NamedTuple):
    """The first rows of `truths` are to be drawn from `sources`, and the others from `content`.
    Pixels are floats from 0 to 255.

    Attributes:
        groups: the one that each truth belongs to.
    """

    truths: tf.Tensor
    transformations: tf.Tensor
    groups: tf.Tensor
    sources: Sources
    content: tf.Tensor


def exercises(
    pictures: tf.Tensor,
    content: tf.Tensor,
    transformations: tf.Tensor,
    mask: tf.Tensor,
    seed: keras.random.SeedGenerator,
    strength: float,
) -> Exercises:
    """From `[groups, members, ...]` of each.

    Each group is changed as a whole, by `strength`, after its transformations were read. So the
    decoder can learn of that change only from the source, and few subjects teach what many would.
    """
    members = _in_random_order(mask, FROM_PICTURES + 1, seed)
    pictures, content, transformations = (
        tf.gather(values, members, batch_dims=1) for values in (pictures, content, transformations)
    )
    new, coded = changed(pictures, seed, strength), slice(None, None, FROM_CODE_EVERY)
    groups = tf.tile(tf.range(tf.shape(mask)[0])[:, None], [1, FROM_PICTURES + 1])

    def rows(of_changed: tf.Tensor, of_coded: tf.Tensor) -> tf.Tensor:
        return tf.concat([merge_groups(of_changed[:, :-1]), of_coded[coded, -1]], 0)

    # With a gradient, a source's transformation would be a way to tell of its subject.
    known = tf.stop_gradient(merge_groups(transformations[:, 1:]))
    return Exercises(
        truths=rows(new, pictures),
        transformations=rows(transformations, transformations),
        groups=rows(groups, groups),
        sources=Sources(merge_groups(new[:, 1:]), known),
        content=content[coded, 0],
    )


def _in_random_order(mask: tf.Tensor, count: int, seed: keras.random.SeedGenerator) -> tf.Tensor:
    """`[groups, count]` places of members, which repeat only in a group that has fewer."""
    draws = keras.random.uniform(tf.shape(mask), dtype="float32", seed=seed)
    order = tf.argsort(tf.where(mask, draws, 2.0))
    present = tf.maximum(tf.reduce_sum(tf.cast(mask, tf.int32), 1, keepdims=True), 1)
    return tf.gather(order, tf.range(count) % present, batch_dims=1)

"""Losses that compare the codes of one class with those of different classes."""

from typing import Any

import keras
import tensorflow as tf

from gvae_tf.layers import replicas
from gvae_tf.layers.base import LossTerm, check_groups, check_rows

# Finite, so that a batch of one class has a loss of 0 and a gradient of 0.
FAR = 1e9
# Keeps a ratio of distances finite where all codes are alike.
NEAR = 1e-4
KERNEL_WIDTH = 0.2


class PairLoss(LossTerm):
    """A loss on the pairs among codes `[groups, members, dims]`.

    `class_ids`, `[groups]` or `[groups, parts]`, are equal for groups of one class; without them
    each group is its own. `mask`, `[groups, members]`, is false for padding. Each image pays the
    mean of `of_pairs` over its classmates. The result, `[groups]`, is the sum over each group's
    members; `weight` times its mean joins the model's losses. Under `tf.distribute` the pairs are
    those of all replicas' groups. Flat codes, `[N, dims]`, need `class_ids`, and count as N groups
    of one.
    """

    def call(
        self,
        codes: tf.Tensor,
        class_ids: tf.Tensor | None = None,
        mask: tf.Tensor | None = None,
        codes_mask: tf.Tensor | None = None,
    ) -> tf.Tensor:
        # Given two tensors, Keras passes on an earlier layer's mask as `codes_mask`.
        mask = codes_mask if mask is None else mask
        mask = tf.ones_like(codes[..., 0], tf.bool) if mask is None else tf.cast(mask, tf.bool)
        check_rows("a mask", mask, codes.shape[:-1])
        if class_ids is not None:
            class_ids = tf.convert_to_tensor(class_ids)
            check_rows("class_ids", class_ids, codes.shape[:1] + class_ids.shape[1:2])
            if codes.shape.rank == 2:
                codes, mask = codes[:, None], mask[:, None]
        check_groups(codes, "dims", ", or [N, dims] with class_ids")
        own = replicas.positions(codes)
        batch = map(replicas.gathered, (codes, own if class_ids is None else class_ids, mask))
        return self._added(tf.gather(self._by_group(*batch), own))

    def _by_group(self, codes: tf.Tensor, class_ids: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        groups, members = tf.unstack(tf.shape(mask))
        class_ids = tf.repeat(tf.reshape(class_ids, [groups, -1]), members, axis=0)
        alike = tf.reduce_all(class_ids[:, None] == class_ids[None], axis=-1)
        present = tf.reshape(mask, [-1, 1])
        pairs = present & tf.transpose(present) & ~tf.eye(groups * members, dtype=tf.bool)

        codes = tf.where(present, tf.reshape(codes, [-1, codes.shape[-1]]), 0.0)
        losses = self.of_pairs(codes, pairs & ~alike)
        return tf.reduce_sum(tf.reshape(_mean(losses, pairs & alike, 1), [groups, members]), 1)

    def of_pairs(self, codes: tf.Tensor, strangers: tf.Tensor) -> tf.Tensor:
        """What the row's image pays if the column's is its classmate. `codes` is `[N, dims]`; the
        result is `[N, N]`, like `strangers`, which is true for images of different classes."""
        raise NotImplementedError


@keras.saving.register_keras_serializable("gvae_tf")
class Contrast(PairLoss):
    """How hard it is to pick a classmate j of image i from among the images k of other classes.

    With s the cosine over `temperature`: -log(exp(s_ij) / (exp(s_ij) + the sum of exp(s_ik))).
    Classmates never compete, so no two are pushed apart. `PairLoss` describes the call.

    >>> Contrast()(tf.ones((2, 2, 8))).numpy().round(2)  # 2 log 3
    array([2.2, 2.2], dtype=float32)
    """

    def __init__(self, weight: float | None = 1.0, temperature: float = 0.1, **kwargs: Any) -> None:
        if not temperature > 0:
            raise ValueError(f"Expected a temperature above 0. Received: {temperature}")
        super().__init__(weight, **kwargs)
        self.temperature = temperature

    def of_pairs(self, codes: tf.Tensor, strangers: tf.Tensor) -> tf.Tensor:
        scores = _cosines(codes) / self.temperature
        rivals = tf.reduce_logsumexp(tf.where(strangers, scores, -FAR), axis=1, keepdims=True)
        return tf.nn.softplus(rivals - scores)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "temperature": self.temperature}


@keras.saving.register_keras_serializable("gvae_tf")
class ClassSpread(PairLoss):
    """The cosine distance of classmates over the mean one between classes; 0 for a single class.

    `Contrast` lets go once the classes are apart, and this goes on removing what classmates do not
    share. As a ratio it gains nothing from making all codes alike. `PairLoss` describes the call.

    >>> ClassSpread()(tf.constant([[[3.0, 0], [0, 5]], [[-1, 0], [-2, 0]]])).numpy().round(2)
    array([1.33, 0.  ], dtype=float32)
    """

    def of_pairs(self, codes: tf.Tensor, strangers: tf.Tensor) -> tf.Tensor:
        distances = 1 - _cosines(codes)
        ratios = distances / (_mean(distances, strangers, None) + NEAR)
        return tf.where(tf.reduce_any(strangers), ratios, 0.0)


@keras.saving.register_keras_serializable("gvae_tf")
class ClassLeak(PairLoss):
    """How much nearer classmates lie than other images, for a code that should not tell the class.

    Nearness is exp(-d / (0.2 * the mean d between classes)), with d the squared distance. The term
    estimates a squared maximum mean discrepancy between a class's codes and all codes: it averages
    0 only if every class has the same distribution. `PairLoss` describes the call.

    >>> ClassLeak()(tf.constant([[[1.0], [1]], [[5], [5]]])).numpy().round(2)  # 2 (1 - exp(-5))
    array([1.99, 1.99], dtype=float32)
    """

    def of_pairs(self, codes: tf.Tensor, strangers: tf.Tensor) -> tf.Tensor:
        distances = tf.reduce_sum(tf.square(codes[:, None] - codes[None]), axis=-1)
        # With a gradient through the width, a code that says nothing wins.
        width = tf.stop_gradient(KERNEL_WIDTH * _mean(distances, strangers, None) + NEAR)
        nearness = tf.exp(-distances / width)
        return tf.where(tf.reduce_any(strangers), nearness - _mean(nearness, strangers, None), 0.0)


def _cosines(codes: tf.Tensor) -> tf.Tensor:
    directions = tf.math.l2_normalize(codes, axis=1)
    return tf.matmul(directions, directions, transpose_b=True)


def _mean(values: tf.Tensor, chosen: tf.Tensor, axis: int | None) -> tf.Tensor:
    weights = tf.cast(chosen, values.dtype)
    return tf.reduce_sum(weights * values, axis) / tf.maximum(tf.reduce_sum(weights, axis), 1.0)

"""A gallery inside a SavedModel, which gives names as `launch.identify` does."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from gvae_tf.data.own.names import UNKNOWN
from gvae_tf.evaluation.search import NameIndex


@dataclasses.dataclass(frozen=True)
class GalleryFacts:
    """For the model card. `Gallery` describes them."""

    names: int
    pictures: int
    threshold: float
    pooling: float
    false_accepts: float | None
    lost: float | None


class ServedGallery(tf.Module):
    """It holds codes and names, and neither pictures nor paths."""

    def __init__(self, index: NameIndex, names: Sequence[str], facts: GalleryFacts) -> None:
        super().__init__()
        self.facts = facts
        # Constants would go into the graph, which holds 2 GB at most.
        with tf.device("CPU"):
            self._keys = tf.Variable(np.concatenate([*index.keys()]), trainable=False)
            self._name_ids = tf.Variable(index.name_ids[index.order], False, dtype=tf.int64)
            self._names = tf.Variable([*names], trainable=False)

    def __call__(self, content: tf.Tensor) -> dict[str, tf.Tensor]:
        scores = tf.matmul(tf.math.l2_normalize(content, 1), self._keys, transpose_b=True)
        score = tf.clip_by_value(tf.reduce_max(scores, 1), -1.0, 1.0)
        name = tf.gather(self._names, tf.gather(self._name_ids, tf.argmax(scores, 1)))
        return {"name": tf.where(score >= self.facts.threshold, name, UNKNOWN), "score": score}

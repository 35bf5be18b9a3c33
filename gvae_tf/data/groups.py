"""Forms groups on the fly. A batch is a pure function of seed, step and worker."""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.config.training import GROUPINGS, BatchSettings
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.lookalikes import Lookalikes
from gvae_tf.data.stored_images import gatherer
from gvae_tf.data.tfds_records import untuned


class Cached(NamedTuple):
    """What frozen layers have given: the `rows` of `values` are those of the images."""

    values: NDArray[Any]
    rows: NDArray[np.int64]

    def gather(self, indices: tf.Tensor) -> tf.Tensor:
        # A tensor of all the values would be a second copy of them.
        found = tf.numpy_function(
            lambda chosen: self.values[self.rows[chosen]], [indices], self.values.dtype, False
        )
        return tf.ensure_shape(found, indices.shape + self.values.shape[1:])


def group_batches(
    data: GroupedImages,
    group_size: int = BatchSettings.group_size,
    batch_size: int = BatchSettings.batch_size,
    seed: int = 0,
    first_step: int = 0,
    grouping: str = BatchSettings.grouping,
    lookalikes: int = BatchSettings.lookalikes,
    window: int | None = None,
    worker: int = 0,
    workers: int = 1,
    cached: Cached | None = None,
) -> tf.data.Dataset:
    """The endless batches from `first_step` on.

    Each group is a uniformly drawn class and `group_size` of its images, without replacement.
    Under the grouping `"across_domains"`, they come from as many different domains as can be. The
    classes come in sets of `lookalikes` that look alike. A `window` keeps a group within so many
    consecutive images of its class. Of several `workers`, each gets its own part of the batch.

    A batch is a dict of `images`, uint8 `[batch_size, group_size, H, W, C]`; `mask`, false where a
    small class is padded with repeats; and `class_id` and `class_size`, `[batch_size]`. It also
    has each image's row of `cached`, under that name.
    """
    if grouping not in GROUPINGS:
        raise ValueError(f"Expected a grouping in {sorted(GROUPINGS)}. Received: {grouping!r}")
    if batch_size % workers or not 0 <= worker < workers:
        raise ValueError(
            "Expected a batch_size that the workers divide, and a worker among them. "
            f"Received: batch_size={batch_size}, worker={worker}, workers={workers}"
        )
    members = GROUPINGS[grouping].load()(data, group_size, window)
    classes, fetch = Lookalikes(data, lookalikes), gatherer(data.images)

    def batch(step: tf.Tensor) -> dict[str, tf.Tensor]:
        key = tf.random.fold_in(tf.constant([seed, 0], tf.int64), step)
        draws = tf.random.stateless_uniform(
            [1 + members.draws, batch_size], key, 0, 2**62, tf.int64
        )
        class_ids = classes(draws[0])
        whole = class_ids, *members(class_ids, draws[1:])
        class_ids, indices, mask = (tf.split(values, workers)[worker] for values in whole)
        return {
            "images": fetch(indices),
            "mask": mask,
            "class_id": class_ids,
            "class_size": tf.gather(data.class_sizes, class_ids),
        } | ({"cached": cached.gather(indices)} if cached else {})

    return tf.data.Dataset.counter(first_step).map(batch).prefetch(2).with_options(untuned())

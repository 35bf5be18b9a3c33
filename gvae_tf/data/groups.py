"""Forms groups on the fly. A batch is a pure function of seed, step and worker."""

import tensorflow as tf

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.zero_copy import as_variable


def group_batches(
    data: GroupedImages,
    group_size: int = 5,
    batch_size: int = 16,
    seed: int = 0,
    first_step: int = 0,
    worker: int = 0,
) -> tf.data.Dataset:
    """The endless batches from `first_step` on.

    Each group is a uniformly drawn class and `group_size` of its images, without replacement. A
    batch is a dict of `images`, uint8 `[batch_size, group_size, H, W, C]`; `mask`, false where a
    small class is padded with repeats; and `class_id`, `[batch_size]`.
    """
    pixels = as_variable(data.images)
    class_sizes, class_starts = tf.constant(data.class_sizes), tf.constant(data.class_starts)

    def batch(step: tf.Tensor) -> dict[str, tf.Tensor]:
        key = tf.random.fold_in(tf.constant([seed, worker], tf.int64), step)
        draws = tf.random.stateless_uniform([1 + group_size, batch_size], key, 0, 2**62, tf.int64)
        class_ids = draws[0] % len(data.class_sizes)
        members, mask = _without_replacement(draws[1:], tf.gather(class_sizes, class_ids))
        indices = tf.gather(class_starts, class_ids)[:, None] + members
        images = tf.gather(pixels.read_value(), indices)
        return {"images": images, "mask": mask, "class_id": class_ids}

    return tf.data.Dataset.counter(first_step).map(batch).prefetch(2)


def _without_replacement(draws: tf.Tensor, sizes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Floyd's algorithm, whose cost does not depend on the size of the class."""
    slots = draws.shape[0]
    counts = tf.minimum(sizes, slots)
    members = tf.zeros([sizes.shape[0], 0], tf.int64)
    for slot in range(slots):
        highest = (sizes - counts + slot)[:, None]
        candidate = draws[slot][:, None] % (highest + 1)
        taken = tf.reduce_any(members == candidate, axis=1, keepdims=True)
        members = tf.concat([members, tf.where(taken, highest, candidate)], axis=1)
    positions = tf.range(slots, dtype=tf.int64)[None]
    # Padding repeats real members, which keeps the statistics of batch normalisation true.
    return tf.gather(members, positions % counts[:, None], batch_dims=1), positions < counts[
        :, None
    ]

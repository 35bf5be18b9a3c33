"""Forms groups on the fly. A batch is a pure function of seed, step and worker."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.config.training import GROUPINGS, BatchSettings
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.lookalikes import Lookalikes
from gvae_tf.data.stored_images import Images, gatherer
from gvae_tf.data.tfds_records import untuned

# A quarter of a small GPU's memory.
MOST_RESIDENT_BYTES = 2 * 2**30

type Tensors = dict[str, tf.Tensor]
type Fetcher = Callable[[tf.Tensor], tf.Tensor]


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
    indices_at = _indices_by_step(data, seed, grouping, group_size, batch_size, lookalikes, window)
    fetchers = {"images": gatherer(data.images)} | ({"cached": cached.gather} if cached else {})

    def batch(step: tf.Tensor) -> Tensors:
        own = (tf.split(values, workers)[worker] for values in indices_at(step))
        return _batch(data, fetchers, *own)

    return tf.data.Dataset.counter(first_step).map(batch).prefetch(2).with_options(untuned())


def resident_batches(
    data: GroupedImages, seed: int, cached: Cached | None, **settings: Any
) -> Callable[[tf.Tensor], Tensors] | None:
    """The batch of `group_batches` for a step, as a function that XLA can compile. It keeps a copy
    of the data on the default device, so it is None for data that is too large or on disk."""
    size = data.images.nbytes + (len(cached.rows) * cached.values[0].nbytes if cached else 0)
    if not isinstance(data.images, np.ndarray) or size > MOST_RESIDENT_BYTES:
        return None
    fetchers = {"images": _resident(data.images)}
    fetchers |= {"cached": _resident(cached.values[cached.rows])} if cached else {}
    indices_at = _indices_by_step(data, seed, **settings)
    return lambda step: _batch(data, fetchers, *indices_at(step))


def _resident(values: Images) -> Fetcher:
    variable = tf.Variable(values, trainable=False)
    return lambda indices: tf.gather(variable.read_value(), indices)


def _indices_by_step(
    data: GroupedImages,
    seed: int,
    grouping: str,
    group_size: int,
    batch_size: int,
    lookalikes: int,
    window: int | None = None,
) -> Callable[[tf.Tensor], tuple[tf.Tensor, ...]]:
    """Gives a step's classes, the indices of their members, and the mask."""
    members = GROUPINGS[grouping].load()(data, group_size, window)
    classes = Lookalikes(data, lookalikes)

    def indices_at(step: tf.Tensor) -> tuple[tf.Tensor, ...]:
        key = tf.random.fold_in(tf.constant([seed, 0], tf.int64), step)
        # With the algorithm named, XLA draws the same numbers.
        draws = tf.random.stateless_uniform(
            [1 + members.draws, batch_size], key, 0, 2**62, tf.int64, alg="philox"
        )
        class_ids = classes(draws[0])
        return class_ids, *members(class_ids, draws[1:])

    return indices_at


def _batch(data: GroupedImages, fetchers: dict[str, Fetcher], *chosen: tf.Tensor) -> Tensors:
    class_ids, indices, mask = chosen
    return {name: fetch(indices) for name, fetch in fetchers.items()} | {
        "mask": mask,
        "class_id": class_ids,
        "class_size": tf.gather(data.class_sizes, class_ids),
    }

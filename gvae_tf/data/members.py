"""Ways to choose a group's members from its class.

Each is called with `[groups]` classes and `[draws, groups]` large random integers, and gives the
images' indices and the mask, both `[groups, group_size]`.
"""

import math

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.data.factors import combinations, factor_ids
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.errors import UserError

MOST_FACTOR_SETS = 128


class WithinClass:
    """Any different images of the class, or of a random `window` of its consecutive images."""

    def __init__(self, data: GroupedImages, group_size: int, window: int | None = None) -> None:
        self.draws, self._window = group_size + bool(window), window
        self._sizes, self._starts = tf.constant(data.class_sizes), tf.constant(data.class_starts)

    def __call__(self, class_ids: tf.Tensor, draws: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        sizes, starts = tf.gather(self._sizes, class_ids), tf.gather(self._starts, class_ids)
        if self._window:
            windows = tf.minimum(sizes, self._window)
            sizes, starts, draws = windows, starts + draws[0] % (sizes - windows + 1), draws[1:]
        members, mask = _without_replacement(draws, sizes)
        return starts[:, None] + members, mask


class AcrossDomains:
    """One image from each of several domains, all equally likely whatever their sizes. A class
    with fewer domains than the group has members goes through them in further laps.

    Data without domains has its views taken as such. A cell is one class's images of one domain.
    """

    def __init__(self, data: GroupedImages, group_size: int, window: int | None = None) -> None:
        _refuse(window)
        domains = data.views if data.domains is None else data.domains
        if domains is None:
            raise UserError("This data has no domains or views: give --grouping=within_class.")
        names, domain_ids = np.unique(domains, return_inverse=True)
        cell_of_image = data.class_ids * len(names) + domain_ids
        cells, sizes = np.unique(cell_of_image, return_counts=True)
        counts = np.bincount(cells // len(names))
        self._by_cell = tf.constant(np.argsort(cell_of_image, kind="stable"), tf.int64)
        self._sizes, self._starts = tf.constant(sizes), tf.constant(np.cumsum(sizes) - sizes)
        self._counts, self._firsts = tf.constant(counts), tf.constant(np.cumsum(counts) - counts)
        self._group_size = group_size
        self._places = min(group_size, int(counts.max()))
        self._laps = math.ceil(group_size / counts.min())
        self.draws = 1 + self._places + (1 + self._laps) * self._places

    def __call__(self, class_ids: tf.Tensor, draws: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        counts = tf.gather(self._counts, class_ids)
        cells, _ = _in_fair_order(draws[: 1 + self._places], counts)
        cells += tf.gather(self._firsts, class_ids)[:, None]

        # A row for each place of each group: the images that its cell gives, lap by lap.
        cells = tf.reshape(cells, [-1])
        image_draws = tf.reshape(draws[1 + self._places :], [1 + self._laps, -1])
        members, mask = _in_fair_order(image_draws, tf.gather(self._sizes, cells))
        indices = tf.gather(self._by_cell, tf.gather(self._starts, cells)[:, None] + members)

        slots = tf.range(self._group_size, dtype=tf.int64)[None]
        lap, place = slots // counts[:, None], slots % counts[:, None]
        by_group = [class_ids.shape[0], self._places * self._laps]
        indices, mask = (
            tf.gather(tf.reshape(rows, by_group), place * self._laps + lap, batch_dims=1)
            for rows in (indices, mask)
        )
        return indices, mask


class SharingFactors:
    """Images of any classes that share some factors with a random image of the class. How many they
    share is drawn evenly from one to all but one, and the batch does not say which.

    A cell is the images that agree in one set of factors.
    """

    def __init__(self, data: GroupedImages, group_size: int, window: int | None = None) -> None:
        _refuse(window)
        factors, random = np.stack([*factor_ids(data).values()]), np.random.RandomState(0)
        # Turning one order round gives every factor the same part in the sets of each size.
        sets = [
            np.roll(order, turn)[:count]
            for count in range(1, max(2, len(factors)))
            for order in [random.permutation(len(factors))]
            for turn in range(len(factors))
        ]
        kept = random.permutation(len(sets))[:MOST_FACTOR_SETS]
        tables = zip(*(_cells(factors[sets[place]]) for place in kept), strict=True)
        self._by_cell, self._starts, self._sizes = (tf.constant(np.array(t, "i4")) for t in tables)
        self._any_image, self.draws = WithinClass(data, 1), 3 + group_size

    def __call__(self, class_ids: tf.Tensor, draws: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        sets = draws[0, :, None] % self._sizes.shape[0]
        images, _ = self._any_image(class_ids, draws[1:2])
        starts, sizes = (_looked_up(table, sets, images) for table in (self._starts, self._sizes))
        members, mask = _in_fair_order(draws[2:], sizes[:, 0])
        return _looked_up(self._by_cell, sets, starts + members), mask


def _cells(factors: NDArray[np.int64]) -> tuple[NDArray[np.int64], ...]:
    """The images in order of cell; and for each image, where its cell starts there and its size."""
    cells = combinations(*factors)
    sizes = np.bincount(cells)
    return np.argsort(cells, kind="stable"), (np.cumsum(sizes) - sizes)[cells], sizes[cells]


def _looked_up(table: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.gather(tf.reshape(table, [-1]), rows * table.shape[1] + columns), tf.int64)


def _refuse(window: int | None) -> None:
    if window:
        raise UserError("A window needs --grouping=within_class: give that, or no --window.")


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
    positions, counts = tf.range(slots, dtype=tf.int64)[None], counts[:, None]
    # Padding repeats real members, which keeps the statistics of batch normalisation true.
    return tf.gather(members, positions % counts, batch_dims=1), positions < counts


def _in_fair_order(draws: tf.Tensor, sizes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Floyd's early slots favour low numbers. One more draw turns the circle, which evens that."""
    members, mask = _without_replacement(draws[1:], sizes)
    return (members + draws[0][:, None]) % sizes[:, None], mask

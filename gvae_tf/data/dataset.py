"""A store's data, built in or the user's own, split for training and scoring."""

import dataclasses
import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.factors import combinations
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.own.holdout import split_of_rows
from gvae_tf.data.own.names import check_several
from gvae_tf.data.store import SPLITS, Column, Store
from gvae_tf.errors import UserError

OWN_SOURCE = "own"
# Users' data that is larger than this stays on disk.
MOST_BYTES_IN_MEMORY = 2 * 2**30
# Views are poses if at least this share of the pictures are their group's only one in their view.
LEAST_ALONE = 0.9


class Factors(NamedTuple):
    """What a class and a domain are called, in data whose splits share their classes."""

    factor: str
    domain: str


class Benchmark(NamedTuple):
    """What a built-in data set lays down. `select` gives what its options leave of a split."""

    options: dict[str, int]
    validation_is_training: bool
    factors: Factors | None
    select: Callable[[str, GroupedImages], GroupedImages]


class Dataset:
    """Attributes:
    names: of the groups of all splits, in users' data.
    splits: those that hold any image.
    is_built_in: false for users' data, whose splits follow no published protocol.
    source: equal for data in which equal names of classes mean the same subject.
    validation_is_training: true where a run that is scored on `test` may train on `validation`.
    notes: what was missing or passed over in preparing, for the report.
    options: the flags that chose among the data, such as the angle left out.
    factors: None unless every class lies in every domain and split.
    """

    def __init__(
        self,
        name: str,
        store: Store,
        channels: int | None,
        notes: Sequence[str] = (),
        benchmark: Benchmark | None = None,
    ) -> None:
        self.name, self.store, self.notes = name, store, [*store.about.notes, *notes]
        self.is_built_in, self.source = bool(benchmark), name if benchmark else OWN_SOURCE
        grey = store.rows.shape[3:] == (3,) and (channels == 1 if channels else store.about.grey)
        self._images, self._columns = store.rows.subset(slice(None), grey), dict(store.columns)
        self._groups = self._columns.pop("group")
        self._splits = split_of_rows(self._groups, self._columns.pop("split"))
        self.names: list[str] = [] if benchmark else self._groups.names.tolist()
        self.splits = [SPLITS[rank] for rank in np.unique(self._splits)]
        if not benchmark:
            self._check_trainable()
            views, domains = self._columns["view"], self._columns["domain"]
            self._columns["pose"] = _poses(self._groups, views, domains)
            benchmark = Benchmark({}, False, self._shared_classes(), lambda _, whole: whole)
        self.options, self.validation_is_training, self.factors, self._select = benchmark

    def check_has(self, split: str) -> None:
        if split not in self.splits:
            remedy = ": give --data_dir all its files" * self.is_built_in
            raise UserError(
                f"This data has no {split} class, only {', '.join(self.splits)}{remedy}."
            )

    def read(self, splits: Sequence[str]) -> GroupedImages:
        """The classes of `splits`, in order of name."""
        ranks = [SPLITS.index(split) for split in self.splits if split in splits]
        if not ranks:
            self.check_has(splits[0])
        rows = np.flatnonzero(np.isin(self._splits, ranks))
        rows = rows[np.argsort(self._groups.ids[rows], kind="stable")]
        groups, class_ids = np.unique(self._groups.ids[rows], return_inverse=True)
        columns = self._columns.items()
        factors = {name: c.names[c.ids[rows]] for name, c in columns if c.known[rows].any()}
        images, names = self._images.subset(rows), self._groups.names[groups]
        data = self._select(splits[0], GroupedImages.of(images, class_ids, factors, names))
        if self.is_built_in or self._images.nbytes <= MOST_BYTES_IN_MEMORY:
            return dataclasses.replace(data, images=np.asarray(data.images))
        return data

    def scored_split(self, wanted: str) -> str:
        """`wanted`, or what takes its place in data that is too small for it. Test groups never
        stand in for validation groups, on which one tunes."""
        return wanted if self.is_built_in or "test" in self.splits else self.splits[-1]

    def groups_in(self, split: str) -> set[str]:
        ids = np.unique(self._groups.ids[self._splits == SPLITS.index(split)])
        return set(self._groups.names[ids].tolist())

    def fingerprint(self, training: GroupedImages) -> str:
        """Changes with any pixel, group, split, view or domain of the data, and with the part of it
        that `training` is. It reads no pixel."""
        part = training.image_shape, np.asarray(training.class_names).tolist()
        about = self.store.about.digest, sorted(self.options.items()), part
        return hashlib.sha256(ascii(about).encode() + training.class_sizes.tobytes()).hexdigest()

    def _check_trainable(self) -> None:
        if self.store.about.all_same and len(self._images) > 1:
            raise UserError("All the examples are the same: check their scale and their source.")
        check_several(set(self.names))
        if len(self.names) == len(self._images):
            raise UserError("No group has two examples: give groups of those that belong together.")

    def _shared_classes(self) -> Factors | None:
        """Where every group is in every domain and split, at least twice."""
        groups, domains = self._groups.ids, self._columns["domain"]
        if (_alike(groups, self._splits) == _alike(groups)).all():
            return None
        cells = combinations(groups, domains.ids, self._splits)
        kinds = len(self.names) * (combinations(domains.ids, self._splits).max() + 1)
        if domains.known.all() and cells.max() + 1 == kinds and np.bincount(cells).min() > 1:
            return Factors("group", "domain")
        return None


def _poses(groups: Column, views: Column, domains: Column) -> Column:
    """A view in a domain is a pose where it leaves no doubt which picture of a group is meant."""
    poses = combinations(views.ids, domains.ids)
    alone = views.known & (_alike(poses, groups.ids) == 1)
    aligned = alone & (_alike(poses, alone) > 1) & (alone.sum() >= LEAST_ALONE * views.known.sum())
    _, rows = np.unique(poses, return_index=True)
    pairs = zip(views.names[views.ids[rows]], domains.names[domains.ids[rows]], strict=True)
    names = ["", *(f"{view} in {domain}" if domain else view for view, domain in pairs)]
    return Column(np.array(names), np.where(aligned, poses + 1, 0))


def _alike(*ids: NDArray[np.integer | np.bool_]) -> NDArray[np.int64]:
    """For each row, the number of rows with its combination of `ids`."""
    cells = combinations(*ids)
    return np.bincount(cells)[cells]

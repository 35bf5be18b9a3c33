"""Users' prepared data, split for training and scoring."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.dataset import SPLITS, Dataset, Factors
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.own.holdout import hold_out
from gvae_tf.data.own.store import Store
from gvae_tf.errors import UserError


def check_several(groups: set[str]) -> None:
    if len(groups) == 1:
        raise UserError(f"There is only one group, {min(groups)}: give two or more to tell apart.")


class Collection(Dataset):
    is_built_in = validation_is_training = False

    def __init__(self, name: str, store: Store, channels: int | None) -> None:
        self.name, self.notes, self.options = name, list(store.about.notes), {}
        self._digest, self._images = store.about.digest, store.images(channels)
        # These run over the different labels, which are far fewer than the images.
        groups, self._domains, self._views, splits = map(
            np.array, zip(*store.about.labels, strict=True)
        )
        self._names, self._group_ids = np.unique(groups, return_inverse=True)
        self.names = self._names.tolist()
        self._label_ids = store.label_ids
        sizes = np.bincount(self._group_ids[self._label_ids])
        check_several(set(self.names))
        if sizes.max() < 2:
            raise UserError("No group has two examples: give groups of those that belong together.")
        self._splits = self._completed(splits, sizes)
        self.splits = [split for split in SPLITS if split in self._splits]
        self.factors = self._factors()

    def _completed(self, splits: NDArray[np.str_], sizes: NDArray[Any]) -> NDArray[np.str_]:
        """A row without a split follows its group; a group without one goes by its name."""
        names, told = self._names[self._group_ids], splits != ""
        of_group = dict(zip(names[told], splits[told], strict=True))
        # A lone image cannot be scored, but it can be told from others in training.
        of_group |= hold_out(name for name in self._names[sizes > 1] if name not in of_group)
        return np.where(told, splits, [of_group.get(name, "train") for name in names])

    def _factors(self) -> Factors | None:
        by_split = [np.unique(self._group_ids[self._splits == split]) for split in self.splits]
        shared = np.flatnonzero(np.bincount(np.concatenate(by_split)) > 1)
        if not len(shared):
            return None
        if self._can_study_domains():
            return Factors("group", "domain")
        raise UserError(
            f"The group {self._names[shared[0]]} lies in two splits, and scores are of groups that "
            "training never saw: give each group one split, or give no splits."
        )

    def _can_study_domains(self) -> bool:
        """With every group in every domain and split, and at least twice."""
        kinds = len(self._names) * len(set(zip(self._domains, self._splits, strict=True)))
        cells = np.rec.fromarrays([self._group_ids, self._domains, self._splits])
        _, cell_ids = np.unique(cells, return_inverse=True)
        sizes = np.bincount(cell_ids[self._label_ids])
        return "" not in self._domains and len(sizes) == kinds and sizes.min() > 1

    def read(self, splits: Sequence[str]) -> GroupedImages:
        self.check_has(splits[0])
        rows = np.flatnonzero(np.isin(self._splits, splits)[self._label_ids])
        rows = rows[np.argsort(self._group_ids[self._label_ids[rows]], kind="stable")]
        labels = self._label_ids[rows]
        groups, class_ids = np.unique(self._group_ids[labels], return_inverse=True)
        views, domains = (
            names[labels] if (names[labels] != "").any() else None
            for names in (self._views, self._domains)
        )
        images = self._images.subset(rows)
        return GroupedImages(images, class_ids, views, None, domains, self._names[groups])

    def scored_split(self, wanted: str) -> str:
        # Test groups never stand in for validation groups, on which one tunes.
        return wanted if "test" in self.splits else self.splits[-1]

    def fingerprint(self, training: GroupedImages) -> str:
        return self._digest

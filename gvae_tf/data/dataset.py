"""What training and scoring ask of any data, built in or the user's own."""

import abc
from collections.abc import Sequence
from typing import NamedTuple

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.errors import UserError

SPLITS = ("train", "validation", "test")
OWN_SOURCE = "own"


class Factors(NamedTuple):
    """What a class and a domain are called, in data whose splits share their classes."""

    factor: str
    domain: str


class Dataset(abc.ABC):
    """Attributes:
    names: of the groups of all splits, in users' data.
    splits: those that hold any image.
    is_built_in: false for users' data, whose splits follow no published protocol.
    validation_is_training: true where a run that is scored on `test` may train on `validation`.
    notes: what was missing or passed over in preparing, for the report.
    options: the flags that chose among the data, such as the angle left out.
    factors: None where each class lies in one split.
    """

    name: str
    names: Sequence[str] = ()
    splits: Sequence[str]
    is_built_in: bool
    validation_is_training: bool
    notes: list[str]
    options: dict[str, int]
    factors: Factors | None

    @property
    def source(self) -> str:
        """Equal for data in which equal names of classes mean the same subject."""
        return self.name if self.is_built_in else OWN_SOURCE

    def check_has(self, split: str) -> None:
        if split not in self.splits:
            remedy = ": give --data_dir all its files" * self.is_built_in
            raise UserError(
                f"This data has no {split} class, only {', '.join(self.splits)}{remedy}."
            )

    @abc.abstractmethod
    def read(self, splits: Sequence[str]) -> GroupedImages:
        """The classes of `splits`, in order of name."""

    @abc.abstractmethod
    def scored_split(self, wanted: str) -> str:
        """`wanted`, or what takes its place in data that is too small for it."""

    @abc.abstractmethod
    def fingerprint(self, training: GroupedImages) -> str:
        """Stays the same as long as a run on `training` may go on."""

"""What training and scoring ask of any data, built in or the user's own."""

import abc
from collections.abc import Sequence
from typing import NamedTuple

from gvae_tf.data.grouped_images import GroupedImages

SPLITS = ("train", "validation", "test")


class Factors(NamedTuple):
    """What a class and a domain are called, in data whose splits share their classes."""

    factor: str
    domain: str


class Dataset(abc.ABC):
    """Attributes:
    splits: those that hold any image.
    validation_is_training: true where a run that is scored on `test` may train on `validation`.
    notes: what was missing or passed over in preparing, for the report.
    options: the flags that chose among the data, such as the angle left out.
    factors: None where each class lies in one split.
    """

    name: str
    splits: Sequence[str]
    validation_is_training: bool
    notes: list[str]
    options: dict[str, int]
    factors: Factors | None

    @abc.abstractmethod
    def read(self, splits: Sequence[str]) -> GroupedImages:
        """The classes of `splits`, in order of name."""

    @abc.abstractmethod
    def read_to_score(self, split: str) -> GroupedImages:
        """A split in memory, or as much of it as can be scored."""

    @abc.abstractmethod
    def scored_split(self, wanted: str) -> str:
        """`wanted`, or what takes its place in data that is too small for it."""

    @abc.abstractmethod
    def fingerprint(self, training: GroupedImages) -> str:
        """Stays the same as long as a run on `training` may go on."""

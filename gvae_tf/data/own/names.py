"""Users' names of files, groups and splits."""

import numbers
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gvae_tf.errors import UserError

SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "dev": "validation",
    "test": "test",
    "testing": "test",
}
MOST_LISTED = 20
# A column of a CSV file. Its pictures that say yes were drawn by a model, and are never scored.
SYNTHETIC = "synthetic"
# What launch.cluster calls the group.
CLUSTER = "cluster"
# In place of a name, for a picture that a gallery turns away.
UNKNOWN = "unknown"
EXACT_NAMES = "exact_names.txt"
FROM_PYTHON = "give numbers in place of the names, as np.unique(names, return_inverse=True) does,"


class Labels(NamedTuple):
    """The empty name stands for what is not known."""

    group: str
    domain: str = ""
    view: str = ""
    split: str = ""
    others: tuple[tuple[str, str], ...] = ()  # Further factors, by name.

    def by_name(self) -> dict[str, str]:
        return dict([*self.others, *zip(self._fields, self[:-1], strict=False)])


class Listing(NamedTuple):
    """Files with their labels, and notes on what was passed over."""

    paths: list[str]
    labels: list[Labels]
    notes: list[str]


def as_text(name: str) -> str:
    """Safe to print and to store, and the same whether macOS or Linux spelled the accents."""
    name = unicodedata.normalize("NFC", name)
    if name.isprintable():
        return name
    # Control characters, and the bytes of a name that is not UTF-8.
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in name)


class Spellings:
    """Gives each subject one name, the first that it meets. Names that differ only in blanks or
    invisible marks are one. Those that differ in letter case or a number's padding may be one
    subject or two, and are refused unless they are `exact`.

    Args:
        remedy: how to say that they are two, to follow "or" in a message.
    """

    def __init__(self, remedy: str, exact: bool = False) -> None:
        self.remedy, self.exact = remedy, exact
        self._names: dict[Any, str] = {}
        self._tidy: dict[str, str] = {}
        self._loose: dict[str, str] = {}

    @classmethod
    def in_folder(cls, folder: str) -> Spellings:
        """The mark lies with the data, so that every command reads that data alike."""
        mark = os.path.join(folder, EXACT_NAMES)
        return cls(f"make an empty file {as_text(mark)}", os.path.exists(mark))

    def of_text(self, name: str, where: str = "The group") -> str:
        if self.exact:
            return name
        if name not in self._names:
            tidy = "/".join(map(_tidy, name.split("/")))
            kept = self._tidy.setdefault(tidy, name)
            loose = "/".join(map(loose_name, tidy.split("/")))
            if (first := self._loose.setdefault(loose, kept)) != kept:
                raise UserError(
                    f"{where} {name!r} is also spelled {first!r}: spell them alike if they are "
                    f"one, or {self.remedy} if they are two."
                )
            self._names[name] = kept
        return self._names[name]

    def of_value(self, group: Any) -> str:
        """Of a group from Python, where equal numbers are one whatever their types."""
        if np.size(group) != 1:
            raise UserError(
                f"A group has the shape {np.shape(group)}: give one for each example, unbatched."
            )
        group = np.asarray(group).item()
        # pandas's NA is neither equal nor unequal to itself.
        if group is None or (group == group) is not True or group in ("", b""):
            raise UserError("An example has no group: give it one, or leave it out.")
        if isinstance(group, numbers.Number):
            if group not in self._names:
                self._names[group] = self.of_text(str(group))
            return self._names[group]
        text = group.decode(errors="surrogateescape") if isinstance(group, bytes) else str(group)
        return self.of_text(as_text(text))


def _tidy(name: str) -> str:
    # The joiners, which change how a script or an emoji is drawn, are not among these.
    return " ".join(re.sub("[\u00ad\u200b\u200e\u200f\u2060\ufeff]", "", name).split())


def loose_name(name: str) -> str:
    """Only whole numbers lose their zeros: 1.1 and 1.10 number two things."""
    name = unicodedata.normalize("NFKC", name).casefold()
    whole = re.fullmatch(r"['+]?(-?)0*(\d+)(?:[.,]0+)?", name)
    return whole[1] + whole[2] if whole else name


def group_names(values: Iterable[Any]) -> list[str]:
    """A name for each of a list, an array or a tensor of names or numbers."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise UserError(f"Expected a name for each example, but received {values!r}: give a list.")
    return list(map(Spellings(FROM_PYTHON).of_value, values))


def numbered(names: Iterable[str]) -> tuple[list[str], NDArray[np.int64]]:
    """The different names, and each one's place among those."""
    places: dict[str, int] = {}
    ids = np.fromiter((places.setdefault(name, len(places)) for name in names), np.int64)
    return [*places], ids


def check_several(groups: set[str]) -> None:
    if len(groups) == 1:
        raise UserError(f"There is only one group, {min(groups)}: give two or more to tell apart.")


def listed(names: Sequence[str], most: int) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(as_text, names[:most])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"

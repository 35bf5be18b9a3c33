"""What a run's weights have met, so that it is never scored as new."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.copies import Sketches, has_copy_in, sketch
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.own.names import loose_name
from gvae_tf.files import DAMAGED_ARCHIVE, replacing

TRAINED, CHOSEN = "trained", "chosen"


class Use(NamedTuple):
    """`role` is `TRAINED`, or `CHOSEN` for the classes that chose a checkpoint. Names mean the same
    only within one `source`: a built-in data set, or all of the user's own data."""

    role: str
    source: str


class Met(NamedTuple):
    names: NDArray[np.str_]
    sketches: Sketches


@dataclasses.dataclass(frozen=True)
class Seen:
    """It is not `complete` if the weights descend from a run whose data is unknown."""

    met: Mapping[Use, Met] = dataclasses.field(default_factory=dict)
    complete: bool = True

    def adding(self, use: Use, data: GroupedImages) -> Self:
        assert data.class_names is not None
        new = Met(data.class_names, sketch(data.images))
        if use in self.met:
            pairs = zip(self.met[use], new, strict=True)
            new = Met(*(np.unique(np.concatenate(pair), axis=0) for pair in pairs))
        return dataclasses.replace(self, met={**self.met, use: new})

    def in_training(self) -> Self:
        trained = {use: met for use, met in self.met.items() if use.role == TRAINED}
        return dataclasses.replace(self, met=trained)

    def without_names(self) -> Seen:
        """For data that the user knows to be of other subjects. Its pictures still count."""
        return Seen({use: met._replace(names=met.names[:0]) for use, met in self.met.items()})

    def has_names(
        self, names: Sequence[str], source: str, beside: Sequence[str]
    ) -> NDArray[np.bool_]:
        """`Fruit/Apple/Gala` and `gala` count as one, since a folder may be given at any depth;
        but not if both are among the groups `beside` each other."""
        ours = (met.names for use, met in self.met.items() if use.source == source)
        known = {name for part in ours for name in part.tolist()}
        loose = list(map(_endings, known.difference(beside)))
        whole, endings = {one[0] for one in loose}, {end for one in loose for end in one}
        alike = [one[0] in endings or not whole.isdisjoint(one) for one in map(_endings, names)]
        return np.array([name in known for name in names]) | alike

    def has_pictures(self, sketches: Sketches) -> NDArray[np.bool_]:
        found = np.zeros(len(sketches), bool)
        for met in self.met.values():
            found |= has_copy_in(sketches, met.sketches)
        return found

    def apart_from(self, source: str) -> Self:
        others = {use: met for use, met in self.met.items() if use.source != source}
        return dataclasses.replace(self, met=others)

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"complete": self.complete, "uses": list(self.met)}
        for index, met in enumerate(self.met.values()):
            arrays |= {f"{field}_{index}": values for field, values in met._asdict().items()}
        with replacing(path) as partial:
            np.savez(partial, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """None if the file is missing or damaged."""
        try:
            with path.open("rb") as file, np.load(file) as stored:
                met = {
                    Use(*use): Met(*(stored[f"{field}_{index}"] for field in Met._fields))
                    for index, use in enumerate(stored["uses"].tolist())
                }
                return cls(met, bool(stored["complete"]))
        except DAMAGED_ARCHIVE:
            return None


def _endings(name: str) -> list[str]:
    parts = [loose_name(part) for part in name.split("/")]
    return ["/".join(parts[start:]) for start in range(len(parts))]

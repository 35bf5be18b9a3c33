"""Names new images from a few known ones."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.own.from_files import TABLES, list_files
from gvae_tf.data.own.media import find_media
from gvae_tf.data.own.names import as_text
from gvae_tf.errors import UserError
from gvae_tf.evaluation.few_shot import PROBES_AT_ONCE, directions
from gvae_tf.use.embedding import Embedding
from gvae_tf.use.spreadsheet import name_cell, path_cell, write_csv

UNKNOWN = "unknown"


@dataclasses.dataclass(frozen=True)
class Answer:
    """`score` is the cosine similarity of content to the `nearest` name's most similar image.
    `name` is that name, or None if the score is below the threshold."""

    path: str
    name: str | None
    score: float
    nearest: str


@dataclasses.dataclass(frozen=True)
class Gallery:
    """Attributes:
    names: one for each row of `known`.
    fitted_on: the split whose classes set the threshold; None if it was given.
    """

    known: Embedding
    names: list[str]
    threshold: float
    fitted_on: str | None

    def identify(self, queries: Embedding) -> list[Answer]:
        if queries.model != self.known.model:
            raise UserError(
                "These codes are of another model than the gallery's: embed both with one."
            )
        known, unit = directions(self.known.content), directions(queries.content)
        answers = []
        for start in range(0, len(unit), PROBES_AT_ONCE):
            rows = unit[start : start + PROBES_AT_ONCE] @ known.T
            for path, row in zip(queries.paths[start : start + len(rows)], rows, strict=True):
                score, nearest = float(row.max()), self.names[row.argmax()]
                answers.append(
                    Answer(path, nearest if score >= self.threshold else None, score, nearest)
                )
        return answers


def list_gallery(location: str | os.PathLike[str]) -> tuple[list[str], list[str]]:
    """The files, and the name of each: its group in a CSV file, or else the folder that it lies
    under, or else its own name less the ending."""
    location = os.fspath(location)
    if os.path.isfile(location) and not location.lower().endswith(TABLES):
        return [location], [as_text(Path(location).stem)]
    if not os.path.isdir(location):
        listing = list_files(location, group_depth=None)
        return listing.paths, [labels.group for labels in listing.labels]
    paths = find_media(location)
    if not paths:
        raise UserError(f"{location} holds no picture: give it a folder of pictures for each name.")
    places = [Path(os.path.relpath(path, location)) for path in paths]
    return paths, [as_text(p.parts[0] if len(p.parts) > 1 else p.stem) for p in places]


def gallery_size(names: Sequence[str] | NDArray[Any]) -> tuple[int, int]:
    """The number of names, and of images that a name usually has."""
    _, counts = np.unique(names, return_counts=True)
    return len(counts), int(np.median(counts))


def save_answers(path: Path, answers: Sequence[Answer]) -> None:
    rows: list[list[str | float]] = [
        [path_cell(a.path), name_cell(a.name or UNKNOWN), round(a.score, 4), name_cell(a.nearest)]
        for a in answers
    ]
    write_csv(path, ["path", "name", "score", "nearest"], rows)

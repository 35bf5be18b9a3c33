"""Names new images from a few known ones."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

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
    notes: on files that were passed over, and on a threshold that has little to go by.
    """

    known: Embedding
    names: list[str]
    threshold: float
    fitted_on: str | None
    notes: list[str] = dataclasses.field(default_factory=list)

    def identify(self, queries: Embedding) -> list[Answer]:
        if not isinstance(queries, Embedding):
            raise UserError(
                f"Expected codes, but received a {type(queries).__name__}: "
                "give identify the result of the model's embed."
            )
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
                name = nearest if score >= self.threshold else None
                answers.append(Answer(path, name, score, nearest))
        return answers


def save_answers(path: Path, answers: Sequence[Answer]) -> None:
    rows: list[list[str | float]] = [
        [path_cell(a.path), name_cell(a.name or UNKNOWN), round(a.score, 4), name_cell(a.nearest)]
        for a in answers
    ]
    write_csv(path, ["path", "name", "score", "nearest"], rows)

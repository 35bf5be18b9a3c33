"""Checks a user's labelled files, and writes lists and a page of what looks wrong."""

import dataclasses
import itertools
import math
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gvae_tf.config.layout import Layout
from gvae_tf.data.copies import sketch
from gvae_tf.data.own.names import check_several, counted, numbered
from gvae_tf.evaluation.doubts import label_doubts, originals, same_subjects
from gvae_tf.evaluation.search import centres
from gvae_tf.files import write_text
from gvae_tf.report.rendering import render
from gvae_tf.use.embedder import Embedder
from gvae_tf.use.spreadsheet import name_cell, path_cell, write_csv
from gvae_tf.use.thumbnails import thumbnails

# The list of doubtful labels has at least this share of the pictures, since a model may have learnt
# a wrong label well enough for it to fit a little better than the right one.
LEAST_LISTED = 0.05
MOST_SHOWN, EXAMPLES, SKETCHED_AT_ONCE = 100, 2, 64


class Doubt(NamedTuple):
    """Above a `score` of 0, the picture is nearer to `suggested` than to the rest of its group."""

    path: str
    group: str
    suggested: str
    score: float


class Copy(NamedTuple):
    path: str
    group: str
    original: str
    original_group: str


class SameSubject(NamedTuple):
    group: str
    other: str
    score: float


PAGE = "audit.html"
HEADERS = {
    "mislabelled.csv": Doubt._fields,
    "duplicates.csv": Copy._fields,
    "same_subjects.csv": SameSubject._fields,
}


@dataclasses.dataclass(frozen=True)
class Audit:
    """Each list starts with what most needs a look. `typical` has a few paths for each group."""

    files: int
    mislabelled: list[Doubt]
    duplicates: list[Copy]
    same_subjects: list[SameSubject]
    typical: dict[str, list[str]]
    notes: list[str]

    def summary(self) -> str:
        doubtful = sum(doubt.score > 0 for doubt in self.mislabelled)
        return (
            f"Among {counted(self.files, 'file')} in {counted(len(self.typical), 'group')}, it "
            f"finds {counted(doubtful, 'doubtful label')}, "
            f"{counted(len(self.duplicates), 'duplicate')}, and "
            f"{counted(len(self.same_subjects), 'pair')} of groups that may be one subject."
        )

    def save(self, folder: str | os.PathLike[str]) -> None:
        lists: list[list[Any]] = [self.mislabelled, self.duplicates, self.same_subjects]
        for (name, header), rows in zip(HEADERS.items(), lists, strict=True):
            write_csv(
                Path(folder, name),
                header,
                ([*map(_cell, header, row, strict=True)] for row in rows),
            )
        doubts, copies, pairs = (rows[:MOST_SHOWN] for rows in lists)
        groups = [*(g for one in doubts for g in one[1:3]), *(g for one in pairs for g in one[:2])]
        paths = [one.path for one in doubts + copies] + [one.original for one in copies]
        pictures = thumbnails(itertools.chain(paths, *(self.typical[group] for group in groups)))
        page = render(PAGE, audit=self, most=MOST_SHOWN, examples=EXAMPLES, pictures=pictures)
        write_text(Path(folder, PAGE), page)


def _cell(column: str, value: str | float) -> str | float:
    if not isinstance(value, str):
        return round(value, 4)
    return path_cell(value) if column in ("path", "original") else name_cell(value)


def audit(model: Embedder, source: Any, names: Any, layout: Layout, frame_step: int) -> Audit:
    """A video counts as one file."""
    sketches = []
    waiting: list[NDArray[Any]] = []

    def sketch_waiting() -> None:
        sketches.append(sketch(np.stack(waiting)))
        waiting.clear()

    def watch(_: int, values: NDArray[Any]) -> None:
        if len(waiting) == SKETCHED_AT_ONCE:
            sketch_waiting()
        waiting.append(values)

    codes, of_rows, notes = model.named(source, names, layout, frame_step, watch)
    files, firsts, unit = codes.by_file()
    of_files = [of_rows[row] for row in firsts]
    groups, ids = numbered(of_files)
    check_several({*groups})
    copies = []
    if waiting:
        sketch_waiting()
        pairs = enumerate(originals(np.concatenate(sketches)[firsts]))
        copies = [Copy(files[a], of_files[a], files[b], of_files[b]) for a, b in pairs if a != b]
    else:
        notes = [*notes, "Copies are not looked for among saved codes: give the pictures for that."]

    rivals, scores = label_doubts(unit, ids)
    count = max((scores > 0).sum(), math.ceil(LEAST_LISTED * np.isfinite(scores).sum()))
    doubts = [
        Doubt(files[row], of_files[row], groups[rivals[row]], float(scores[row]))
        for row in np.argsort(-scores, kind="stable")[:count]
    ]
    typical: dict[str, list[str]] = {group: [] for group in groups}
    for row in np.argsort(-np.vecdot(unit, centres(unit, ids)[ids])):
        # One more, for where the doubted picture is among them.
        if len(paths := typical[of_files[row]]) <= EXAMPLES:
            paths.append(files[row])
    same = [SameSubject(groups[a], groups[b], s) for (a, b), s in same_subjects(unit, ids).items()]
    copies.sort(key=lambda copy: copy.group == copy.original_group)
    return Audit(len(files), doubts, copies, same, typical, notes + codes.notes)

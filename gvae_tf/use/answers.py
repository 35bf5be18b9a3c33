"""Writes a gallery's answers as a CSV file, or as a page of pictures."""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from gvae_tf.data.own.names import UNKNOWN
from gvae_tf.files import write_text
from gvae_tf.report.rendering import render
from gvae_tf.use.gallery import Answer, Gallery
from gvae_tf.use.spreadsheet import name_cell, path_cell, write_csv
from gvae_tf.use.thumbnails import thumbnails

HEADER = ("path", "name", "score", "nearest", "match")
MOST_PICTURES_SHOWN = 3000


def save_answers(path: str | os.PathLike[str], answers: Sequence[Answer]) -> None:
    def cells(answer: Answer) -> list[str | float]:
        given = [path_cell(answer.path), name_cell(answer.name or UNKNOWN)]
        row: list[str | float] = [*given, round(answer.score, 4), name_cell(answer.nearest)]
        row.append(path_cell(answer.match))
        for name, score, match in answer.candidates[1:]:
            row += [name_cell(name), round(score, 4), path_cell(match)]
        return row

    ranks = range(2, max((len(answer.candidates) for answer in answers), default=0) + 1)
    further = (
        f"{column}_{n}" for n, column in itertools.product(ranks, ("name", "score", "match"))
    )
    write_csv(Path(path), [*HEADER, *further], map(cells, answers))


def save_page(path: str | os.PathLike[str], gallery: Gallery, answers: Sequence[Answer]) -> None:
    """Of many answers, it shows those nearest to the threshold, which are the least sure."""
    room = MOST_PICTURES_SHOWN // (1 + len(answers[0].candidates))
    unsure = sorted(range(len(answers)), key=lambda n: abs(answers[n].score - gallery.threshold))
    shown = [answers[number] for number in sorted(unsure[:room])]
    paths = [path for one in shown for path in (one.path, *(c.match for c in one.candidates))]
    page = render(
        "answers.html", gallery=gallery, answers=answers, shown=shown, pictures=thumbnails(paths)
    )
    write_text(Path(path), page)

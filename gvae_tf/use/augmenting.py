"""Writes a file for each swap, and a CSV file that `launch.train` reads."""

import contextlib
import itertools
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.config.layout import Layout
from gvae_tf.data.own.from_files import TABLES, list_files, list_gallery
from gvae_tf.data.own.names import SYNTHETIC, Labels, Listing, as_text
from gvae_tf.errors import UserError
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.pictures import as_pillow
from gvae_tf.use.inputs import Inputs, thinned
from gvae_tf.use.posing import Posing
from gvae_tf.use.spreadsheet import name_cell, path_cell, write_csv

TABLE = "swaps.csv"
HEADER = ("path", "group", "domain", "view", "split", SYNTHETIC, "content", "transformation")
MOST_SWAPS, SUBJECTS_AT_ONCE, MOST_OF_A_SUBJECT = 1_000_000, 16, 64

type Subjects = Iterator[tuple[Sequence[str], Sequence[int], NDArray[Any]]]


def labelled(sources: Sequence[str]) -> dict[str, Labels]:
    """Each file of `sources`, with the group that training would give it, or else a gallery."""
    found: dict[str, Labels] = {}
    for listing in map(_listing, sources):
        found |= zip(map(os.path.abspath, listing.paths), listing.labels, strict=True)
    return found


def _listing(source: str) -> Listing:
    if os.path.isfile(source) and not source.lower().endswith(TABLES):
        # By its whole path, since pictures of different subjects often share a name.
        return Listing([source], [Labels(as_text(os.path.splitext(source)[0]))], [])
    if os.path.isdir(source):
        with contextlib.suppress(UserError):
            return list_files(source, Layout())
    return list_gallery(source, Layout())


def write_swaps(
    coder: Coder, contents: dict[str, Labels], posing: Posing, folder: Path, one_subject: bool
) -> tuple[int, list[str]]:
    """Gives the number of swaps, and the files that could not be read. The table lists the real
    files too, so that training on it sees both."""
    if folder.is_file() or any(folder.glob("*")):
        raise UserError(f"{folder} is not empty: give a new folder as --output.")
    _check_count((1 if one_subject else len(contents)) * len(posing.labels))
    labels = [*contents.values()]
    if one_subject:
        labels = [one._replace(group=labels[0].group, split=labels[0].split) for one in labels]
    inputs, rows, count = Inputs([*contents], coder.model.image_shape), [], 0
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Under another name until it is whole.
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
        (staged := Path(scratch, "swaps")).mkdir()
        for names, indices, pictures in _subjects(inputs, one_subject):
            drawn = posing.grid(coder, pictures).cells
            for (column, name), (row, pose) in itertools.product(
                enumerate(names), enumerate(posing.labels)
            ):
                _check_count(count := count + 1)
                _save(
                    drawn[row, column], pictures.shape[-3:-1], staged / (file := f"{count:07}.png")
                )
                real = labels[indices[column]]._replace(view="")
                rows.append([file, *_cells(real), "yes", path_cell(name), name_cell(pose)])
        unreadable = set(inputs.unreadable)
        real_files = (
            (p, one) for p, one in zip(contents, labels, strict=True) if p not in unreadable
        )
        originals = ([path, *_cells(one), "no", "", ""] for path, one in real_files)
        write_csv(staged / TABLE, HEADER, itertools.chain(originals, rows))
        _publish(staged, folder)
    return count, inputs.unreadable


def _subjects(inputs: Inputs, one_subject: bool) -> Subjects:
    """A few at a time: their names, the indices of their files, and their pictures."""
    if one_subject:
        names, indices, pictures = zip(*thinned(inputs, MOST_OF_A_SUBJECT), strict=True)
        yield names[:1], indices[:1], np.stack(pictures)[None]
        return
    for batch in itertools.batched(inputs, SUBJECTS_AT_ONCE, strict=False):
        names, indices, pictures = zip(*batch, strict=True)
        yield names, indices, np.stack(pictures)


def _cells(labels: Labels) -> list[str]:
    return [name_cell(name) for name in (labels.group, labels.domain, labels.view, labels.split)]


def _save(drawn: NDArray[np.uint8], size: tuple[int, ...], path: Path) -> None:
    """No smaller than the model takes it, or else it would shrink the pictures of the next run."""
    height, width = max(size, drawn.shape[:2])
    as_pillow(drawn).resize((width, height), Image.Resampling.BICUBIC).save(path)


def _publish(staged: Path, folder: Path) -> None:
    """A folder that exists may be where the user stands, so it stays. The table comes last."""
    if not folder.exists():
        staged.rename(folder)
        return
    for path in sorted(staged.iterdir()):
        path.rename(folder / path.name)


def _check_count(count: int) -> None:
    if count > MOST_SWAPS:
        raise UserError(f"These are more than {MOST_SWAPS:,} swaps: give fewer pictures or poses.")

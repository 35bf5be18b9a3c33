"""The codes of users' files, and the forms in which they are saved."""

import dataclasses
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.own.media import unreadable_note
from gvae_tf.data.own.names import numbered
from gvae_tf.errors import UserError
from gvae_tf.evaluation.few_shot import directions
from gvae_tf.evaluation.search import centres
from gvae_tf.files import DAMAGED_ARCHIVE, replacing, write_text
from gvae_tf.use.spreadsheet import path_cell, write_csv

ENDINGS = (".csv", ".npz")
FRAME = re.compile(r"#\d+\Z")


def is_archive(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and os.fsdecode(source).lower().endswith(".npz")


def without_frame(path: str) -> str:
    """`PATH` of `PATH#NUMBER`."""
    match = FRAME.search(path)
    return path[: match.start()] if match and not os.path.exists(path) else path


@dataclasses.dataclass(frozen=True)
class Embedding:
    """Attributes:
    paths: one for each row of the codes.
    codes: the means of each code that the model has, by name.
    model: the name of the weights that made them. Codes of two models cannot be compared.
    unreadable: the files that have no row, or videos that lack some.
    """

    paths: list[str]
    codes: dict[str, NDArray[np.float32]]
    model: str
    unreadable: list[str]

    @property
    def content(self) -> NDArray[np.float32]:
        return self.codes["content"]

    @property
    def transformation(self) -> NDArray[np.float32]:
        return self.codes["transformation"]

    @property
    def notes(self) -> list[str]:
        return [unreadable_note(self.unreadable)] if self.unreadable else []

    def by_file(self) -> tuple[list[str], NDArray[np.int64], NDArray[np.float32]]:
        """The files, the first row of each, and its content's direction. A video has its mean."""
        files, ids = numbered(map(without_frame, self.paths))
        return files, np.unique(ids, return_index=True)[1], centres(directions(self.content), ids)

    def rows(self, rows: Sequence[int]) -> Self:
        codes = {name: code[rows] for name, code in self.codes.items()}
        return dataclasses.replace(self, paths=[self.paths[row] for row in rows], codes=codes)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """What `save` wrote as .npz."""
        fault = UserError(
            f"{path} is missing or damaged, or does not hold the codes of launch.embed."
        )
        try:
            with open(path, "rb") as file, np.load(file) as stored:
                paths, model = stored["path"].tolist(), str(stored["model"])
                codes = {name: stored[name] for name in stored if name not in ("path", "model")}
            content = codes["content"]
            is_sound = content.ndim == 2 and 0 < len(content) == len(paths)
            if is_sound and np.isfinite(content).all():
                return cls(paths, codes, model, [])
        except (*DAMAGED_ARCHIVE, TypeError) as error:
            raise fault from error
        raise fault

    def save(self, path: str | os.PathLike[str]) -> None:
        """As .npz, or as .csv with the model's name in a .model.json beside it."""
        path = Path(path)
        if path.suffix.lower() not in ENDINGS:
            raise UserError(f"{path} must end in {' or '.join(ENDINGS)}.")
        if path.suffix.lower() == ".npz":
            arrays: dict[str, Any] = {"path": self.paths, "model": self.model, **self.codes}
            with replacing(path) as partial, partial.open("wb") as file:
                np.savez(file, **arrays)
            return
        header = [f"{name}_{i}" for name, code in self.codes.items() for i in range(code.shape[1])]
        rows: Iterator[list[str | float]] = (
            [path_cell(name), *(float(f"{value:.7g}") for value in np.concatenate(codes).tolist())]
            for name, *codes in zip(self.paths, *self.codes.values(), strict=True)
        )
        write_csv(path, ["path", *header], rows)
        write_text(path.with_suffix(".model.json"), json.dumps({"model": self.model}) + "\n")

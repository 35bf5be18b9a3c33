"""The codes of users' files, and the forms in which they are saved."""

import dataclasses
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.errors import UserError
from gvae_tf.files import replacing, write_text
from gvae_tf.use.spreadsheet import path_cell, write_csv

ENDINGS = (".csv", ".npz")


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

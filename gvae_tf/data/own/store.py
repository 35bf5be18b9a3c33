"""Users' data as it is prepared: one file of raw rows, for reading in any order."""

import array
import dataclasses
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import pydantic
import tensorflow_datasets as tfds
from numpy.typing import NDArray

from gvae_tf.data.own.names import Labels
from gvae_tf.data.stored_images import StoredImages
from gvae_tf.errors import UserError
from gvae_tf.files import write_json

FORMAT_VERSION = 3

Examples = Iterable[tuple[NDArray[Any], Labels]]


@dataclasses.dataclass(frozen=True)
class About:
    """`label_ids.npy` has each row's place in `labels`. `digest` covers rows and labels."""

    shape: tuple[int, ...]
    dtype: str
    grey: bool
    labels: list[Labels]
    digest: str
    notes: list[str]


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            about = (folder / "about.json").read_bytes()
            self.about = pydantic.TypeAdapter(About).validate_json(about)
            self.label_ids: NDArray[np.int64] = np.load(folder / "label_ids.npy")
        except (FileNotFoundError, ValueError, EOFError) as error:
            raise UserError(f"{folder} is damaged: delete it and run again.") from error

    def images(self, channels: int | None) -> StoredImages:
        """By default grey if every picture is."""
        about = self.about
        as_grey = len(about.shape) == 4 and (channels == 1 if channels else about.grey)
        return StoredImages(self._folder / "rows", about.shape, about.dtype, as_grey)


def write_store(folder: Path, examples: Examples, notes: Callable[[], list[str]] = list) -> None:
    """Of RGB images or of vectors, all of one shape. `notes` is asked once they are all read."""
    digest, label_ids = hashlib.sha256(), array.array("q")
    labels: dict[Labels, int] = {}
    first, grey, all_same = None, True, True
    with (folder / "rows").open("wb") as rows:
        for example, label in examples:
            first = example if first is None else first
            grey = grey and bool((example == example[..., :1]).all())
            all_same = all_same and np.array_equal(example, first)
            values = example.tobytes()
            rows.write(values)
            digest.update(values)
            label_ids.append(labels.setdefault(label, len(labels)))
        rows.flush()
        os.fsync(rows.fileno())
    if first is None:
        raise UserError(" ".join(["There is nothing to train on.", *notes()]))
    if len(label_ids) > 1 and all_same:
        raise UserError("All the examples are the same: check their scale and their source.")
    digest.update(label_ids.tobytes() + ascii([first.shape, *map(tuple, labels)]).encode())
    np.save(folder / "label_ids.npy", np.array(label_ids))
    shape = (len(label_ids), *first.shape)
    about = About(shape, first.dtype.name, grey, list(labels), digest.hexdigest(), notes())
    write_json(folder / "about.json", about)


def prepared_root() -> Path:
    root = Path(tfds.core.constants.get_default_data_dir(), "gvae_tf", f"{FORMAT_VERSION}")
    root.mkdir(parents=True, exist_ok=True)
    return root


def cached_store(source: object, state: str, write: Callable[[Path], None]) -> Store:
    """Has `write` fill a folder, unless that is done for this `state` of `source`. Any other state
    is deleted first, and so is what a killed process left."""
    home = prepared_root() / hashlib.sha256(ascii(source).encode()).hexdigest()[:16]
    folder = home / state
    with filelock.FileLock(home.with_suffix(".lock")):
        if not (folder / "about.json").exists():
            shutil.rmtree(home, ignore_errors=True)
            folder.mkdir(parents=True)
            try:
                write(folder)
            except BaseException:
                shutil.rmtree(home, ignore_errors=True)
                raise
        return Store(folder)

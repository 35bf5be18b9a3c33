"""Any data as it is prepared: one file of raw rows, for reading in any order, and their labels."""

import array
import collections
import contextlib
import dataclasses
import functools
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np
import pydantic
import tensorflow_datasets as tfds
from numpy.typing import NDArray
from tqdm.auto import tqdm

from gvae_tf.data.stored_images import StoredImages
from gvae_tf.errors import UserError
from gvae_tf.files import flush, write_json

FORMAT_VERSION = 4
SPLITS = ("train", "validation", "test")
# These labels decide what a run trains on and is scored on. Others may change while it goes on.
DECISIVE = ("group", "domain", "view", "split")

# Images or vectors of one shape, each with its labels: its `group`, any `split`, and named factors.
Examples = Iterable[tuple[NDArray[Any], Mapping[str, str]]]
# Off where the output goes to a file, which would get a line for every update.
progress_bar = functools.partial(tqdm, disable=None, leave=False)


@dataclasses.dataclass(frozen=True)
class About:
    """`labels` has each label's different values. `digest` covers the rows and `DECISIVE`."""

    shape: tuple[int, ...]
    dtype: str
    grey: bool
    all_same: bool
    labels: dict[str, list[str]]
    digest: str
    notes: list[str]


class Column(NamedTuple):
    """A label's sorted values, of which the empty one means unknown, and each row's among them."""

    names: NDArray[np.str_]
    ids: NDArray[np.int64]

    @property
    def known(self) -> NDArray[np.bool_]:
        return (self.names != "")[self.ids]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.about = pydantic.TypeAdapter(About).validate_json((folder / "about.json").read_bytes())
        self.rows = StoredImages(folder / "rows", self.about.shape, self.about.dtype)
        self.columns: dict[str, Column] = {}
        ids = np.load(folder / "label_ids.npy")
        for (label, values), row_ids in zip(self.about.labels.items(), ids, strict=True):
            names, ranks = np.unique(values, return_inverse=True)
            self.columns[label] = Column(names, ranks[row_ids])


def write_store(folder: Path, examples: Examples, notes: Callable[[], list[str]] = list) -> None:
    """`notes` is asked once the examples are all read."""
    values: dict[str, dict[str, int]] = collections.defaultdict(dict)
    ids: dict[str, array.array[int]] = collections.defaultdict(lambda: array.array("i"))
    digest, first, grey, all_same = hashlib.sha256(), None, True, True
    with (folder / "rows").open("wb", buffering=2**20) as rows:
        for example, labels in examples:
            first = example if first is None else first
            grey = grey and bool((example == example[..., :1]).all())
            all_same = all_same and np.array_equal(example, first)
            rows.write(row := example.tobytes())
            digest.update(row)
            for label, value in (dict.fromkeys(DECISIVE, "") | dict(labels)).items():
                ids[label].append(values[label].setdefault(value, len(values[label])))
    if first is None:
        raise UserError(" ".join(["There is nothing to train on.", *notes()]))
    flush(folder / "rows")
    np.save(folder / "label_ids.npy", np.array(list(ids.values())))
    shape, names = (len(ids["group"]), *first.shape), {key: list(values[key]) for key in values}
    for label in DECISIVE:
        digest.update(ascii([shape, names[label]]).encode() + ids[label].tobytes())
    about = About(shape, first.dtype.name, grey, all_same, names, digest.hexdigest(), notes())
    write_json(folder / "about.json", about)


def prepared_root() -> Path:
    base = Path(tfds.core.constants.get_default_data_dir())
    # Prepared data may be shared on a disk that its users only read.
    is_locked = base.exists() and not os.access(base, os.W_OK)
    root = (Path.home() / ".cache" if is_locked else base) / "gvae_tf" / str(FORMAT_VERSION)
    root.mkdir(parents=True, exist_ok=True)
    return root


def short_hash(values: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(ascii(value).encode())
    return digest.hexdigest()[:16]


def stamp(path: str | Path, name: str | None = None) -> int:
    """Changes with the file, and with the `name` of a part of it. Unlike the time of modification,
    ctime cannot be set back."""
    status = os.stat(path) if os.path.exists(path) else None
    marks = status and (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return int(short_hash([name or path, marks]), 16)


def cached_store(
    source: object, state: Iterable[object], write: Callable[[Path, Store | None], None]
) -> Store:
    """Has `write` fill a folder, unless a sound one holds this `state` of `source`. It may copy
    from the store of an earlier state, which is deleted only once the new one is whole."""
    home = prepared_root() / short_hash([source])
    folder = home / short_hash(state)
    with filelock.FileLock(home.with_suffix(".lock")):
        if not (store := _if_sound(folder)):
            earlier = next(filter(None, map(_if_sound, home.glob("*"))), None)
            _keep_only(home, earlier)
            folder.mkdir(parents=True, exist_ok=True)
            try:
                write(folder, earlier)
            except BaseException:
                _keep_only(home, earlier)
                raise
            store = Store(folder)
        _keep_only(home, store)
        return store


def _if_sound(folder: Path) -> Store | None:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError, ValueError, EOFError):
        store = Store(folder)
        if store.rows.nbytes == (folder / "rows").stat().st_size:
            return store
    return None


def _keep_only(home: Path, store: Store | None) -> None:
    for folder in set(home.glob("*")) - {store and store.folder}:
        shutil.rmtree(folder, ignore_errors=True)

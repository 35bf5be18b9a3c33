"""The pictures of a gallery, as codes with names, and the file that holds them."""

import collections
import contextlib
import dataclasses
import io
import json
import os
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gvae_tf.errors import UserError
from gvae_tf.evaluation.search import packed
from gvae_tf.files import DAMAGED_ARCHIVE, replacing
from gvae_tf.use.embedder import Named
from gvae_tf.use.embedding import is_archive
from gvae_tf.use.rows_on_disk import RowsOnDisk

FORMAT_VERSION, VERSION_KEY = 1, "gallery_format"


@dataclasses.dataclass(frozen=True)
class Known:
    """A row for each picture.

    Attributes:
        model: the name of the weights that made the codes.
        content: the directions of the content codes.
        paths: empty for a picture that has no file.
        digests: of each file as it was embedded, or 0.
    """

    model: str
    content: NDArray[np.float16]
    names: list[str]
    paths: list[str]
    digests: NDArray[np.uint64]

    @classmethod
    def of(cls, named: Named) -> Self:
        codes = named.codes
        digests = np.zeros(len(codes.paths), np.uint64)
        return cls(codes.model, packed(codes.content), named.names, codes.paths, digests)

    def counts(self) -> dict[str, int]:
        """Of pictures, in order of name."""
        return dict(sorted(collections.Counter(self.names).items()))

    def rows(self, rows: Sequence[int] | NDArray[Any]) -> Known:
        names, paths = ([texts[row] for row in rows] for texts in (self.names, self.paths))
        rows = np.asarray(rows, np.int64)
        return Known(self.model, self.content[rows], names, paths, self.digests[rows])

    @classmethod
    def joined(cls, first: Known, *others: Known) -> Known:
        parts = first, *others
        return cls(
            first.model,
            np.concatenate([part.content for part in parts]),
            [name for part in parts for name in part.names],
            [path for part in parts for path in part.paths],
            np.concatenate([part.digests for part in parts]),
        )

    def save(self, path: Path) -> None:
        # An array of texts would pad each to the longest.
        labels = json.dumps({"names": self.names, "paths": self.paths}).encode()
        arrays: dict[str, Any] = {VERSION_KEY: FORMAT_VERSION, "model": self.model}
        arrays |= {"content": self.content, "digests": self.digests}
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez(file, **arrays, labels=np.frombuffer(labels, np.uint8))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        with cls.opened(path) as known:
            return dataclasses.replace(known, content=known.content[:])

    @classmethod
    @contextlib.contextmanager
    def opened(cls, path: str | os.PathLike[str]) -> Iterator[Self]:
        """Its `content` stays on the disk, and gives rows within the block."""
        if not os.path.exists(path):
            raise UserError(f"{path} does not exist: launch.gallery --add makes a gallery.")
        if not is_stored_gallery(path):
            raise UserError(f"{path} is damaged, or no stored gallery: give another --gallery.")
        with open(path, "rb") as file:
            try:
                with np.load(file) as stored:
                    version = int(stored[VERSION_KEY])
                    known = cls._read(stored, file) if version <= FORMAT_VERSION else None
            except DAMAGED_ARCHIVE as error:
                raise UserError(f"{path} is damaged: put back a copy of it.") from error
            if known is None:
                raise UserError(f"{path} has the newer format {version}: upgrade gvae_tf.")
            yield known

    @classmethod
    def _read(cls, stored: Any, file: io.BufferedReader) -> Self:
        content: Any = RowsOnDisk(file, "content")
        labels = json.loads(stored["labels"].tobytes())
        return cls(str(stored["model"]), content, digests=stored["digests"], **labels)


def is_stored_gallery(source: Any) -> bool:
    if is_archive(source):
        with contextlib.suppress(*DAMAGED_ARCHIVE, OSError), zipfile.ZipFile(source) as archive:
            return f"{VERSION_KEY}.npy" in archive.namelist()
    return False

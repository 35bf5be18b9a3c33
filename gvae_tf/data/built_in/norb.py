"""smallNORB (LeCun, Huang and Bottou 2004), grouped by toy. TFDS's `smallnorb` reads the files."""

import collections
import functools
import gzip
import re
import shutil
import tempfile
import zlib
from pathlib import Path
from typing import Any

import tensorflow_datasets as tfds

from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass
from gvae_tf.data.built_in.source import Source, by_name
from gvae_tf.data.resize import fit_all
from gvae_tf.errors import UserError

SITE = "https://cs.nyu.edu/~ylclab/data/norb-v1.0-small"
HALVES = {
    "train": "smallnorb-5x46789x9x18x6x2x96x96-training",
    "test": "smallnorb-5x01235x9x18x6x2x96x96-testing",
}
KINDS = ("dat", "cat", "info")
VALIDATION_INSTANCE = 9

Record = dict[str, Any]


class Norb(GroupedBuilder):
    """25 training and 25 test toys, seen by the first camera. A view is an azimuth."""

    IMAGE_SHAPE = (64, 64, 1)
    SOURCE = Source(
        files=r"smallnorb-[^/]*\.mat(\.gz)?",
        archives="(small_?)?norb",
        advice=f"the six smallnorb files from {SITE}",
        downloads={
            f"{half}-{kind}.mat.gz": f"{SITE}/{half}-{kind}.mat.gz"
            for half in HALVES.values()
            for kind in KINDS
        },
    )

    def _plan(self, files: list[Path]) -> list[PlannedClass]:
        toys: dict[tuple[str, str], list[Record]] = collections.defaultdict(list)
        for split, half in HALVES.items():
            for record in self._records([_find(f"{half}-{kind}.mat", files) for kind in KINDS]):
                validates = record["instance"] == VALIDATION_INSTANCE
                name = f"{record['label_category']}-{record['instance']}"
                toys[name, "validation" if validates else split].append(record)
        self._note_missing(sum(map(len, toys.values())), 48600, "pictures of smallNORB")
        return [
            PlannedClass(name, split, functools.partial(self._read, records))
            for (name, split), records in toys.items()
        ]

    def _records(self, paths: list[Path]) -> list[Record]:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                plain = [_gunzipped(path, Path(scratch)) for path in paths]
                # Its own preparation would insist on downloading the files.
                examples = tfds.builder_cls("smallnorb")(data_dir=scratch)._generate_examples
                return [record for _, record in examples("", *map(str, plain))]
            except (gzip.BadGzipFile, EOFError, zlib.error, KeyError, ValueError) as error:
                raise UserError(
                    f"{paths[0]} or its cat or info file is damaged: fetch them again."
                ) from error

    def _read(self, records: list[Record]) -> Members:
        labels = ("label_elevation", "label_azimuth", "label_lighting")
        return Members(
            fit_all([record["image"] for record in records], self.IMAGE_SHAPE),
            views=[str(20 * record["label_azimuth"]) for record in records],
            poses=[" ".join(str(record[label]) for label in labels) for record in records],
        )


def _find(name: str, files: list[Path]) -> Path:
    found = by_name(files, re.escape(name) + r"(\.gz)?")
    if not found:
        raise UserError(f"{name}.gz is not under --data_dir: get it from {SITE}.")
    return found[0][1]


def _gunzipped(path: Path, folder: Path) -> Path:
    if path.suffix.lower() != ".gz":
        return path
    with gzip.open(path) as packed, (folder / path.stem).open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return folder / path.stem

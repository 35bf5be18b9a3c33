"""smallNORB (LeCun, Huang and Bottou 2004), grouped by toy. TFDS's `smallnorb` reads the files."""

import collections
import gzip
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow_datasets as tfds

from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass
from gvae_tf.data.built_in.source import Source, reading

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

    def _plan(self, files: list[Path]) -> Iterator[PlannedClass]:
        toys: dict[tuple[str, str], list[Record]] = collections.defaultdict(list)
        for split, half in HALVES.items():
            names = (f"{half}-{kind}.mat" for kind in KINDS)
            paths = [self.SOURCE.file_named(f"{n}.gz", files, rf"{n}(\.gz)?") for n in names]
            for record in self._records(paths):
                validates = record["instance"] == VALIDATION_INSTANCE
                name = f"{record['label_category']}-{record['instance']}"
                toys[name, "validation" if validates else split].append(record)
        self._note_missing(sum(map(len, toys.values())), 48600, "pictures of smallNORB")
        for (name, split), records in toys.items():
            yield PlannedClass(name, split, self._read, records)

    def _records(self, paths: list[Path]) -> list[Record]:
        what = f"{paths[0]} or its cat or info file"
        with tempfile.TemporaryDirectory() as scratch, reading(what):
            plain = [_gunzipped(path, Path(scratch)) for path in paths]
            # Its own preparation would insist on downloading the files.
            examples = tfds.builder_cls("smallnorb")(data_dir=scratch)._generate_examples
            return [record for _, record in examples("", *map(str, plain))]

    def _read(self, records: list[Record]) -> Members:
        labels = ("label_elevation", "label_azimuth", "label_lighting")
        return Members(
            [record["image"] for record in records],
            views=[str(20 * record["label_azimuth"]) for record in records],
            poses=[" ".join(str(record[label]) for label in labels) for record in records],
        )


def _gunzipped(path: Path, folder: Path) -> Path:
    if path.suffix.lower() != ".gz":
        return path
    with gzip.open(path) as packed, (folder / path.stem).open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return folder / path.stem

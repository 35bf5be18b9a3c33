"""ETH-80 (Leibe and Schiele 2003)."""

import collections
from collections.abc import Iterator
from pathlib import Path

from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass, split_by_number
from gvae_tf.data.built_in.source import Source, by_name
from gvae_tf.data.own.picture_file import picture_in_mode

ARCHIVE = "eth80-cropped-close128.tgz"
PICTURE = r"(?P<object>[a-z]+(?P<number>\d+))-(?P<view>\d{3}-\d{3})\.png"


class Eth80(GroupedBuilder):
    """80 objects from 41 views. Those numbered above 7 test; 6 and 7 validate."""

    SOURCE = Source(
        files=PICTURE,
        archives="eth-?80",
        advice=f"ETH-80 ({ARCHIVE})",
        downloads={ARCHIVE: f"http://datasets.d2.mpi-inf.mpg.de/eth80/{ARCHIVE}"},
    )

    def _plan(self, files: list[Path]) -> Iterator[PlannedClass]:
        objects: dict[tuple[str, int], dict[str, Path]] = collections.defaultdict(dict)
        for name, path in by_name(files, PICTURE):
            objects[name["object"], int(name["number"])][name["view"]] = path
        self._note_missing(sum(map(len, objects.values())), 80 * 41, "pictures of ETH-80")
        for (thing, number), views in objects.items():
            yield PlannedClass(thing, split_by_number(number, 5, 7), self._read, views)

    def _read(self, views: dict[str, Path]) -> Members:
        pictures = [picture_in_mode(path, "RGB") for path in views.values()]
        return Members(pictures, views=views, poses=views)

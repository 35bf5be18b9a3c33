"""The cropped Extended Yale Face Database B (Georghiades et al. 2001; Lee et al. 2005)."""

import collections
from collections.abc import Iterator
from pathlib import Path

from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass, split_by_number
from gvae_tf.data.built_in.source import Source, by_name
from gvae_tf.data.own.picture_file import picture_in_mode

PICTURE = r"yaleb(?P<person>\d\d)_p00a(?P<azimuth>[+-]\d{3})e(?P<elevation>[+-]\d\d)\.pgm"

Lights = dict[tuple[int, int], Path]


class YaleB(GroupedBuilder):
    """38 faces under 64 lights. Persons above 29 test; 24 to 29 validate. A view is an azimuth."""

    name = "yaleb"
    IMAGE_SHAPE = (64, 64, 1)
    SOURCE = Source(
        files=PICTURE,
        archives="croppedyale|yaleb",
        advice="the cropped Extended Yale B (CroppedYale.zip)",
        downloads={
            "CroppedYale.zip": "https://web.archive.org/web/20220127084451id_/"
            "http://vision.ucsd.edu/extyaleb/CroppedYaleBZip/CroppedYale.zip"
        },
    )

    def _plan(self, files: list[Path]) -> Iterator[PlannedClass]:
        persons: dict[int, Lights] = collections.defaultdict(dict)
        for name, path in by_name(files, PICTURE):
            persons[int(name["person"])][int(name["azimuth"]), int(name["elevation"])] = path
        self._note_missing(sum(map(len, persons.values())), 2414, "usable pictures of Yale B")
        for person, lights in persons.items():
            yield PlannedClass(f"{person:02}", split_by_number(person, 23, 29), self._read, lights)

    def _read(self, lights: Lights) -> Members:
        return Members(
            [picture_in_mode(path, "L") for path in lights.values()],
            views=[azimuth for azimuth, _ in lights],
            poses=[f"{azimuth} {elevation}" for azimuth, elevation in lights],
        )

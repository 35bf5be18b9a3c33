"""Cars3D: the car models of Fidler et al. 2012, as Reed et al. 2015 rendered them."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass
from gvae_tf.data.built_in.reed_sprites import ARCHIVE, DOWNLOADS
from gvae_tf.data.built_in.source import Source, by_name, read_matlab, reading

FILE = r"car_(\d+)_mesh\.mat"
# The archive has 183 of the 199 models. A car's split goes by its place among these.
ABSENT = {55, 76, 77, 82, 84, 99, 105, 106, 117, 129, 134, 140, 143, 147, 185, 197}
CARS = [number for number in range(1, 200) if number not in ABSENT]
YAWS, PITCHES = 24, 4


class Cars3d(GroupedBuilder):
    """183 cars, each from 24 sides and 4 heights. Every fourth tests; every eighth validates."""

    VALIDATION_IS_TRAINING = False
    LABELS = ("views", "poses", "yaw", "pitch")
    SOURCE = Source(
        files=FILE,
        archives="nips2015-analogy|cars",
        advice=f"Reed's cars ({ARCHIVE})",
        downloads=DOWNLOADS,
    )

    def _plan(self, files: list[Path]) -> Iterator[PlannedClass]:
        paths = {int(name[1]): path for name, path in by_name(files, FILE)}
        self._note_missing(len(paths.keys() & CARS), len(CARS), "cars")
        for place, number in enumerate(CARS):
            split = "test" if place % 4 == 0 else "validation" if place % 8 == 2 else "train"
            if number in paths:
                yield PlannedClass(f"car_{number:03}", split, self._read, paths[number])

    def _read(self, path: Path) -> Members:
        (rendered,) = read_matlab(path, "im")
        yaws, pitches = zip(*itertools.product(range(YAWS), range(PITCHES)), strict=True)
        with reading(path):
            images = rendered.transpose(3, 4, 0, 1, 2)[yaws, pitches]
        views = [f"yaw{yaw:02}-pitch{pitch}" for yaw, pitch in zip(yaws, pitches, strict=True)]
        return Members(images, views=views, poses=views, yaw=yaws, pitch=pitches)

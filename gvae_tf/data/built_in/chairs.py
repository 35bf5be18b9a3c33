"""Chairs: Yang et al.'s (2015) selection, which the GVAE paper uses, or Aubry et al.'s (2014)
renders, from which it was made."""

import collections
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.data.built_in.builder import (
    GroupedBuilder,
    Members,
    PlannedClass,
    split_by_number,
    split_by_rank,
)
from gvae_tf.data.built_in.source import Source, by_name, read_matlab, reading
from gvae_tf.data.own.picture_file import picture_in_mode
from gvae_tf.data.resize import Pictures

YANG = "chairs_data_64x64x3_crop.mat"
RENDERS = "https://www.di.ens.fr/willow/research/seeing3Dchairs/data/rendered_chairs.tar"
RENDER = r"image_\d+_p(?P<elevation>\d+)_t(?P<azimuth>\d+)_r\d+\.png"
VIEWS = 62

Angles = tuple[int, int]  # Elevation and azimuth.


class Chairs(GroupedBuilder):
    """Chairs from 31 azimuths (the views) and 2 elevations, in inverted colours on black."""

    SOURCE = Source(
        files=f"{re.escape(YANG)}|renders/{RENDER}",
        archives="rendered_chairs|chairs",
        advice=f"{YANG} or {RENDERS}",
        downloads={YANG: f"https://dl.dropboxusercontent.com/u/2885859/{YANG}"},
    )

    def _plan(self, files: list[Path]) -> Iterator[PlannedClass]:
        selection = by_name(files, re.escape(YANG))
        return self._plan_selection(selection[0][1]) if selection else self._plan_renders(files)

    def _plan_selection(self, path: Path) -> Iterator[PlannedClass]:
        # Against what the letters suggest, theta is the elevation and phi the azimuth.
        images, *labels = read_matlab(path, "images", "ids", "theta", "phi")
        with reading(path):
            ids, elevations, azimuths = np.stack([label.ravel() for label in labels]).astype(int)
            images = np.moveaxis(images.reshape(*self.IMAGE_SHAPE, len(ids)), -1, 0)
        self._note_missing(len(ids), 809 * VIEWS, "pictures of Chairs")

        def read(chosen: NDArray[np.bool_]) -> Members:
            return _members(images[chosen], np.stack([elevations, azimuths], 1)[chosen].tolist())

        for chair in np.unique(ids).tolist():
            yield PlannedClass(f"{chair:04}", split_by_number(chair, 585, 650), read, ids == chair)

    def _plan_renders(self, files: list[Path]) -> Iterator[PlannedClass]:
        chairs: dict[str, dict[Angles, Path]] = collections.defaultdict(dict)
        for path in files:
            if name := re.fullmatch(RENDER, path.name.lower()):
                angles = int(name["elevation"]), int(name["azimuth"])
                chairs[path.absolute().parent.parent.name][angles] = path
        self._note(f"These are Aubry's renders, not the paper's 809 chairs of {YANG}.")
        self._note_missing(sum(map(len, chairs.values())), 1393 * VIEWS, "renders")
        for chair, split in split_by_rank(chairs, test_share=159 / 809).items():
            yield PlannedClass(chair, split, self._read_renders, chairs[chair])

    def _read_renders(self, renders: dict[Angles, Path]) -> Members:
        angles = sorted(renders)
        pictures = [Image.fromarray(255 - picture_in_mode(renders[key], "RGB")) for key in angles]
        # One square around all of a chair's views, so that it keeps its size as it turns.
        boxes = np.array([picture.getbbox() or (0, 0, *picture.size) for picture in pictures])
        start, end = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
        side = int((end - start).max())
        left, top = ((start + end - side) // 2).tolist()
        crops = [np.asarray(p.crop((left, top, left + side, top + side))) for p in pictures]
        return _members(crops, angles)


def _members(images: Pictures, angles: list[Angles]) -> Members:
    poses = [f"{elevation} {azimuth}" for elevation, azimuth in angles]
    return Members(images, views=[azimuth for _, azimuth in angles], poses=poses)

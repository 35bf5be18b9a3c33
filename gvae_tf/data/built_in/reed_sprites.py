"""The Sprites of Reed et al. 2015, which the GVAE paper uses."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np

from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass
from gvae_tf.data.built_in.lpc_sprites import pose_names
from gvae_tf.data.built_in.source import Source, by_name, read_matlab, reading
from gvae_tf.data.store import SPLITS

ARCHIVE = "nips2015-analogy-data.tar.gz"
DOWNLOADS = {ARCHIVE: f"http://www.scottreed.info/files/{ARCHIVE}"}
SIDE = 60


class ReedSprites(GroupedBuilder):
    """672 characters, one file each, split as sprites_splits.mat says. A view is an animation."""

    VALIDATION_IS_TRAINING = False
    SOURCE = Source(
        files=r"sprites_(\d+|splits)\.mat",
        archives="nips2015-analogy|sprites",
        advice=f"Reed's Sprites ({ARCHIVE})",
        downloads=DOWNLOADS,
    )

    def _plan(self, files: list[Path]) -> Iterator[PlannedClass]:
        lists = self.SOURCE.file_named("sprites_splits.mat", files)
        indices = read_matlab(lists, "trainidx", "validx", "testidx")
        # The lists count from 1, and the files from 0.
        splits = {
            int(index) - 1: split
            for split, listed in zip(SPLITS, indices, strict=True)
            for index in listed.ravel()
        }
        paths = {int(name[1]): path for name, path in by_name(files, r"sprites_(\d+)\.mat")}
        present = sorted(splits.keys() & paths.keys())
        self._note_missing(len(present), len(splits), "characters in sprites_splits.mat")
        for number in present:
            yield PlannedClass(f"{number:03}", splits[number], self._read, paths[number])

    def _read(self, path: Path) -> Members:
        with reading(path), h5py.File(path) as file:
            animations = [file[reference][()] for reference in file["sprites"][()].ravel()]
            # A frame is stored column-major: its axes here are channel, column, row.
            frames = np.concatenate(animations).reshape(-1, 3, SIDE, SIDE).transpose(0, 3, 2, 1)
            views, poses = pose_names(map(len, animations))
        return Members(np.round(255 * frames.clip(0, 1)).astype(np.uint8), views=views, poses=poses)

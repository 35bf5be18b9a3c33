"""UTKFace's aligned faces (Zhang, Song and Qi 2017), for the bias study of Vowels et al. 2020."""

import hashlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass
from gvae_tf.data.built_in.source import Source, by_name
from gvae_tf.data.dataset import Factors
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.own.picture_file import picture_in_mode
from gvae_tf.data.resize import fit_all
from gvae_tf.data.store import SPLITS, progress_bar
from gvae_tf.errors import UserError

FILE = r"[^/]*jpg\.chip\.jpe?g"
# The last field is a time stamp, which several sound names have misspelt.
LABELS = r"\d+_(?P<sex>[01])_(?P<race>[0-4])_"
SEXES = {"0": "male", "1": "female"}
RACES = {"0": "White", "1": "Black"}
HELD_OUT = {"test": 400, "validation": 200}  # Of each race and sex.
PICTURES_AT_ONCE = 256
# On UTKFace, pairs above 0.8 are nearly all one photograph. A false alarm costs nothing.
ALIKE = 0.75
ROWS_AT_ONCE = 1024


class UtkFace(GroupedBuilder):
    """A class is a sex and a domain a race, by the set's own coarse labels; White and Black only.

    Only the training split depends on the options.
    """

    name = "utkface"
    SOURCE = Source(
        files=FILE,
        archives="utk_?face",
        advice="UTKFace.tar.gz from https://susanqq.github.io/UTKFace/",
    )
    FACTORS, LABELS, VALIDATION_IS_TRAINING = Factors("sex", "race"), ("domains",), False

    def select(self, split: str, prepared: GroupedImages) -> GroupedImages:
        if split != "train":
            return prepared
        faces, percent = self.options.faces_per_sex, self.options.white_percent
        white = round(faces * percent / 100)
        chosen = np.zeros(len(prepared.images), bool)
        for sex in SEXES.values():
            for race, count in (("White", white), ("Black", faces - white)):
                cell = np.flatnonzero((prepared.labels() == sex) & (prepared.domains == race))
                if len(cell) < count:
                    raise UserError(
                        f"--white_percent={percent} needs {count:,} {race} {sex} faces "
                        f"to train on, and there are {len(cell):,}: lower --faces_per_sex."
                    )
                chosen[cell[:count]] = True
        return prepared.subset(chosen)

    def _plan(self, files: list[Path]) -> Iterator[PlannedClass]:
        paths, sexes, races = self._labelled(files)
        self._note_missing(len(paths), 14603, "White and Black faces of UTKFace")
        images = np.empty((len(paths), *self.IMAGE_SHAPE), np.uint8)
        for start in progress_bar(range(0, len(paths), PICTURES_AT_ONCE), "Reading faces"):
            part = slice(start, start + PICTURES_AT_ONCE)
            pictures = [picture_in_mode(path, "RGB") for path in paths[part]]
            images[part] = fit_all(pictures, self.IMAGE_SHAPE)
        repeated = has_duplicate(images)
        if repeated.any():
            self._note(f"{repeated.sum():,} faces look like copies: none of them is scored on.")
        splits = _splits(sexes, races, repeated)
        for sex, split in itertools.product(SEXES.values(), SPLITS):
            chosen = (sexes == sex) & (splits == split)
            yield PlannedClass(sex, split, lambda c: Members(images[c], domains=races[c]), chosen)

    def _labelled(self, files: list[Path]) -> tuple[list[Path], NDArray[Any], NDArray[Any]]:
        """In an order that is random and fixed: by a hash of the name."""
        paths = {name[0]: path for name, path in by_name(files, FILE)}
        names = sorted(paths, key=lambda name: hashlib.sha256(ascii(name).encode()).digest())
        parsed = [(paths[name], re.match(LABELS, name)) for name in names]
        if malformed := sum(labels is None for _, labels in parsed):
            self._note(f"{malformed:,} files are skipped: their names lack an age, sex or race.")
        faces = [(path, labels) for path, labels in parsed if labels and labels["race"] in RACES]
        if not faces:
            raise UserError(f"No file is named as a White or Black face: get {self.SOURCE.advice}.")
        return (
            [path for path, _ in faces],
            np.array([SEXES[labels["sex"]] for _, labels in faces]),
            np.array([RACES[labels["race"]] for _, labels in faces]),
        )


def _splits(sexes: NDArray[Any], races: NDArray[Any], repeated: NDArray[np.bool_]) -> NDArray[Any]:
    """A picture with a duplicate trains, so that no picture is on both sides."""
    splits = np.full(len(sexes), "train", object)
    held_out = np.repeat(list(HELD_OUT), list(HELD_OUT.values()))
    for sex, race in itertools.product(SEXES.values(), RACES.values()):
        cell = np.flatnonzero((sexes == sex) & (races == race) & ~repeated)
        if len(cell) <= len(held_out):
            raise UserError(
                f"These files have {len(cell):,} different {race} {sex} faces, and scoring "
                f"alone takes {len(held_out):,}: give --data_dir all of UTKFace."
            )
        splits[cell[: len(held_out)]] = held_out
    return splits


def has_duplicate(images: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """For each of `[N, H, W, C]`, whether its fine detail correlates with another's."""
    detail = np.array([_detail(image) for image in images])
    rows = detail.reshape(len(images), -1)
    found = np.zeros(len(images), bool)
    for start in range(0, len(images), ROWS_AT_ONCE):
        block = detail[start : start + ROWS_AT_ONCE]
        plain, mirrored = (part.reshape(len(block), -1) for part in (block, block[:, :, ::-1]))
        alike = (plain @ rows[start:].T > ALIKE) | (mirrored @ rows[start:].T > ALIKE)
        first, second = np.nonzero(np.triu(alike, 1))
        found[start + first] = found[start + second] = True
    return found


def _detail(image: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Grey, at half the size, less its blurred self, and of length 1."""
    height, width, _ = image.shape
    grey = image.reshape(height // 2, 2, width // 2, 2, -1).mean(axis=(1, 3, 4), dtype=np.float32)
    detail = grey - ndimage.gaussian_filter(grey, 2)
    return detail / max(float(np.linalg.norm(detail)), 1e-3)

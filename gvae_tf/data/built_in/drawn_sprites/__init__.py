"""Characters that the package draws itself, so that the first run needs no download."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass
from gvae_tf.data.built_in.drawn_sprites.figure import OVERSAMPLING, POSES, SIZE, Cut, Figure, Ink
from gvae_tf.data.grouped_images import GroupedImages

SEED = 2019
CHARACTERS = {"train": 400, "validation": 50, "test": 100}
Colour = tuple[int, int, int]

SKINS: tuple[Colour, ...] = ((255, 224, 196), (222, 164, 116), (146, 94, 62))
# All parts share a few dyes, so that a histogram cannot tell which part has which.
DYES: tuple[Colour, ...] = ((236, 84, 76), (250, 204, 64), (60, 170, 226))
HAIR_STYLES = ("short", "long", "spiky", "buns", "topknot")
TOP_STYLES = ("hoops", "panel", "halves")
BOTTOM_STYLES = ("trousers", "skirt")
FACTOR_NAMES = ["hair_style", "top_style", "bottom_style", "skin"]
FACTOR_NAMES += ["hair_dye", "top_dye", "trim_dye", "bottom_dye", "action", "direction", "frame"]


class DrawnSprites(GroupedBuilder):
    """550 drawn characters, no two alike, each in 24 poses from 4 directions."""

    VALIDATION_IS_TRAINING = False

    def _plan(self, files: list[Path]) -> Iterator[PlannedClass]:
        splits = [split for split, count in CHARACTERS.items() for _ in range(count)]
        for number, looks in enumerate(cast(len(splits), SEED)):
            yield PlannedClass(f"{number:03}", splits[number], _members, looks)

    def select(self, split: str, prepared: GroupedImages) -> GroupedImages:
        """The factors follow from the names of the characters and poses, and are not stored."""
        assert prepared.class_names is not None and prepared.poses is not None
        everyone = np.array([*map(_in_words, cast(sum(CHARACTERS.values()), SEED))])
        looks = everyone[prepared.class_names.astype(int)[prepared.class_ids]]
        poses, pose_ids = np.unique(prepared.poses, return_inverse=True)
        columns = np.hstack([looks, np.array([pose.split() for pose in poses])[pose_ids]]).T
        return dataclasses.replace(
            prepared, other_factors=dict(zip(FACTOR_NAMES, columns, strict=True))
        )


class Looks(NamedTuple):
    cut: Cut
    skin: Colour
    hair: Colour
    top: Colour
    trim: Colour
    bottom: Colour


def cast(count: int, seed: int) -> list[Looks]:
    """`count` characters, no two alike, each look drawn independently of the others."""
    cuts = itertools.starmap(Cut, itertools.product(HAIR_STYLES, TOP_STYLES, BOTTOM_STYLES))
    combinations = itertools.starmap(Looks, itertools.product(cuts, SKINS, *[DYES] * 4))
    # In one dye, the styles of top would look alike.
    everyone = [looks for looks in combinations if looks.top != looks.trim]
    # RandomState's stream, unlike Generator's, is the same in every NumPy release.
    return [
        everyone[index] for index in np.random.RandomState(seed).permutation(len(everyone))[:count]
    ]


def _in_words(looks: Looks) -> list[str]:
    cut, *colours = looks
    return [*cut, *(f"#{bytes(colour).hex()}" for colour in colours)]


@functools.cache
def _sheet(cut: Cut) -> NDArray[np.uint8]:
    return np.concatenate([np.asarray(Figure(cut, pose).draw()) for pose in POSES.values()])


def paint(looks: Looks) -> NDArray[np.uint8]:
    """The character in each of `POSES`: `[poses, 64, 64, 3]`."""
    colours = {
        Ink.BACKGROUND: (52, 58, 80),
        Ink.SHADOW: (42, 47, 66),
        Ink.LINE: (26, 26, 40),
        Ink.WHITE: (240, 240, 236),
        Ink.SKIN: looks.skin,
        Ink.HAIR: looks.hair,
        Ink.TOP: looks.top,
        Ink.TRIM: looks.trim,
        Ink.BOTTOM: looks.bottom,
    }
    sheet = Image.fromarray(_sheet(looks.cut))
    sheet.putpalette([value for ink in Ink for value in colours[ink]])
    return np.asarray(sheet.convert("RGB").reduce(OVERSAMPLING)).reshape(-1, SIZE, SIZE, 3)


def _members(looks: Looks) -> Members:
    return Members(paint(looks), views=[pose.direction for pose in POSES.values()], poses=POSES)

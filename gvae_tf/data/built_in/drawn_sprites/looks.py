"""What a drawn character looks like: its content."""

import itertools
from typing import NamedTuple

import numpy as np

Colour = tuple[int, int, int]

SKINS: tuple[Colour, ...] = ((255, 224, 196), (222, 164, 116), (146, 94, 62))
# All parts share a few dyes, so that a histogram cannot tell which part has which.
DYES: tuple[Colour, ...] = ((236, 84, 76), (250, 204, 64), (60, 170, 226))
HAIR_STYLES = ("short", "long", "spiky", "buns", "topknot")
TOP_STYLES = ("hoops", "panel", "halves")
BOTTOM_STYLES = ("trousers", "skirt")


class Cut(NamedTuple):
    """The looks that change the outline."""

    hair: str
    top: str
    bottom: str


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

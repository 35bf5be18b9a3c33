"""Colours a character's figures."""

import functools

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.data.built_in.drawn_sprites.figure import OVERSAMPLING, SIZE, Ink, draw_figure
from gvae_tf.data.built_in.drawn_sprites.looks import Cut, Looks
from gvae_tf.data.built_in.drawn_sprites.poses import POSES


@functools.cache
def _sheet(cut: Cut) -> NDArray[np.uint8]:
    return np.concatenate([np.asarray(draw_figure(cut, pose)) for pose in POSES.values()])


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

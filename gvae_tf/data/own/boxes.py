"""A box to crop, which travels at the end of its file's path as a W3C media fragment."""

import math
import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gvae_tf.errors import UserError

FRAGMENT = re.compile(r"#xywh=(\d{1,9}),(\d{1,9}),(\d{1,9}),(\d{1,9})\Z")
THOUSANDS = re.compile(r"[1-9]\d?,\d{3}")
# Tighter boxes are what fractions of the picture would give.
SMALLEST_SIDE = 2


def file_of(path: str) -> str:
    return FRAGMENT.sub("", path)


def cropped(path: str, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The part of upright `pixels` that `path` names, or all."""
    if not (match := FRAGMENT.search(path)):
        return pixels
    left, top, width, height = map(int, match.groups())
    if not (part := pixels[top : top + height, left : left + width]).size:
        raise UserError(
            f"The box of {path} lies outside its {pixels.shape[1]}x{pixels.shape[0]} pixels: "
            "give it in pixels of the upright picture."
        )
    return part


def fragment(cells: Mapping[str, str], where: str) -> str:
    """From a row's `cells` of one of `config.layout.BOXES`. Empty cells mean the whole picture."""
    if not any(cells.values()):
        return ""
    texts = [text.replace(",", ".") for text in cells.values()]
    if "box" in cells:
        texts = re.split(r"[\s,;]+", cells["box"].strip("[]() "))
    elif unclear := [*filter(THOUSANDS.fullmatch, cells.values())]:
        raise UserError(
            f"{where}: {unclear[0]} may be in thousands or not: write it with no comma."
        )
    try:
        left, top, right, bottom = map(float, texts)
        if "right" not in cells:
            right, bottom = left + right, top + bottom
        x, y = max(0, math.floor(left)), max(0, math.floor(top))
        width, height = math.ceil(right) - x, math.ceil(bottom) - y
    except (ValueError, OverflowError) as error:
        raise UserError(f"{where}: the box is not four numbers.") from error
    if min(width, height, right - left, bottom - top) < SMALLEST_SIDE:
        raise UserError(
            f"{where}: the box has a side under {SMALLEST_SIDE} pixels: give pixels and not "
            "fractions, and check which columns --columns names."
        )
    return f"#xywh={x},{y},{width},{height}"

"""Characters put together from the layers of the Liberated Pixel Cup."""

import functools
from pathlib import Path
from urllib.parse import quote

import numpy as np
from PIL import Image

from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass
from gvae_tf.data.built_in.lpc_sprites.characters import (
    LAYERS,
    read_characters,
    standard_characters,
)
from gvae_tf.data.built_in.pictures import open_picture
from gvae_tf.data.built_in.source import Source
from gvae_tf.errors import UserError

REPOSITORY = "jrconway3/Universal-LPC-spritesheet"
COMMIT = "2668274d5a96c91584172f2d299b90f0a8c0caac"
CELL = 64
SHEET_SIZE = (13 * CELL, 21 * CELL)

# The 21 animations, in the order of a sheet's rows.
_ACTIONS = {"spellcast": 7, "thrust": 8, "walk": 9, "slash": 6, "shoot": 13}
FRAMES = {
    f"{action} {direction}": count
    for action, count in _ACTIONS.items()
    for direction in ("up", "left", "down", "right")
} | {"hurt": 6}
VIEWS = [animation for animation, count in FRAMES.items() for _ in range(count)]
POSES = [f"{animation} {frame}" for animation, count in FRAMES.items() for frame in range(count)]


class LpcSprites(GroupedBuilder):
    """672 characters of 178 frames, from Liberated Pixel Cup art (CC BY-SA 3.0 and GPL 3.0)."""

    VALIDATION_IS_TRAINING = False
    SOURCE = Source(
        files=r"(body|legs|torso|hair|weapons)/.+\.png|characters\.csv",
        archives="lpc|universal-lpc",
        advice=f"the GitHub repository {REPOSITORY} at {COMMIT[:7]}",
        downloads={
            layer: f"https://raw.githubusercontent.com/{REPOSITORY}/{COMMIT}/{quote(layer)}"
            for layer in LAYERS
        },
    )

    def _plan(self, files: list[Path]) -> list[PlannedClass]:
        characters = standard_characters()
        if table := _ending_in("characters.csv", files):
            listed = read_characters(table)
            if listed != characters:
                self._note(f"These are the {len(listed)} characters of your characters.csv.")
            characters = listed
        needed = sorted({layer for character in characters for layer in character.layers})
        sheets = {layer: _sheet(layer, files) for layer in needed}
        return [
            PlannedClass(
                f"{number:03}",
                split,
                functools.partial(_members, [sheets[name] for name in layers]),
            )
            for number, (split, layers) in enumerate(characters)
        ]


def _ending_in(relative: str, files: list[Path]) -> Path | None:
    ending = f"/{relative.lower()}"
    matches = (
        path for path in reversed(files) if path.absolute().as_posix().lower().endswith(ending)
    )
    return next(matches, None)


def _sheet(layer: str, files: list[Path]) -> Image.Image:
    path = _ending_in(layer, files)
    if path is None:
        raise UserError(f"The layer {layer} is not under --data_dir: get it from {REPOSITORY}.")
    sheet = open_picture(path, "RGBA")
    if sheet.size != SHEET_SIZE:
        raise UserError(f"{path} is {sheet.size} pixels, not a sheet of {SHEET_SIZE}: replace it.")
    return sheet


def _members(layers: list[Image.Image]) -> Members:
    sheet = Image.new("RGBA", SHEET_SIZE, "black")
    for layer in layers:
        sheet.alpha_composite(layer)
    cells = np.asarray(sheet.convert("RGB")).reshape(len(FRAMES), CELL, -1, CELL, 3).swapaxes(1, 2)
    frames = [row[:count] for row, count in zip(cells, FRAMES.values(), strict=True)]
    return Members(np.concatenate(frames), VIEWS, POSES)

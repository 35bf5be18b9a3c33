"""Characters put together from the layers of the Liberated Pixel Cup."""

from collections.abc import Iterable, Iterator
from importlib import resources
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
from PIL import Image

from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass
from gvae_tf.data.built_in.source import Source
from gvae_tf.data.own.picture_file import picture_in_mode
from gvae_tf.data.store import SPLITS
from gvae_tf.data.table import read_table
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
# In the order of drawing. An outfit in outfits.txt is its sex and then one index for each part.
PARTS = {
    "body": [f"body/{{sex}}/{skin}.png" for skin in ("light", "tanned2", "dark2", "orc")],
    "legs": [
        f"legs/armor/{{sex}}/{legs}_{{sex}}.png" for legs in ("golden_greaves", "metal_pants")
    ],
    "torso": [
        f"torso/{armour}_{{sex}}.png"
        for armour in ("chain/mail", "gold/chest", "leather/chest", "plate/chest")
    ],
    "arms": ["torso/leather/shoulders_{sex}.png", "torso/plate/arms_{sex}.png"],
    "hair": [
        "hair/{sex}/long/brunette.png",
        "hair/{sex}/messy1/blonde.png",
        "hair/{sex}/mohawk/green.png",
        "hair/{sex}/page/white.png",
        "hair/{sex}/plain/black.png",
        "hair/{sex}/ponytail/redhead.png",
    ],
    "weapon": ["weapons/right hand/either/bow.png", "weapons/right hand/{sex}/spear_{sex}.png"],
}
SEXES = {"f": "female", "m": "male"}
LAYERS = sorted(
    {path.format(sex=sex) for paths in PARTS.values() for path in paths for sex in SEXES.values()}
)
CHARACTERS = {"train": 500, "validation": 72, "test": 100}


class Character(NamedTuple):
    split: str
    layers: tuple[str, ...]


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

    def _plan(self, files: list[Path]) -> Iterator[PlannedClass]:
        table, standard = _ending_in("characters.csv", files), standard_characters()
        characters = read_characters(table) if table else standard
        if characters != standard:
            self._note(f"These are the {len(characters)} characters of your characters.csv.")
        needed = sorted({layer for character in characters for layer in character.layers})
        sheets = {layer: _sheet(layer, files) for layer in needed}
        for number, (split, layers) in enumerate(characters):
            yield PlannedClass(f"{number:03}", split, _members, [sheets[name] for name in layers])


def _ending_in(relative: str, files: list[Path]) -> Path | None:
    for path in reversed(files):
        if path.absolute().as_posix().lower().endswith(f"/{relative.lower()}"):
            return path
    return None


def _sheet(layer: str, files: list[Path]) -> Image.Image:
    path = _ending_in(layer, files)
    if path is None:
        raise UserError(f"The layer {layer} is not under --data_dir: get it from {REPOSITORY}.")
    sheet = Image.fromarray(picture_in_mode(path, "RGBA"))
    if sheet.size != SHEET_SIZE:
        raise UserError(f"{path} is {sheet.size} pixels, not a sheet of {SHEET_SIZE}: replace it.")
    return sheet


def _members(layers: list[Image.Image]) -> Members:
    sheet = Image.new("RGBA", SHEET_SIZE, "black")
    for layer in layers:
        sheet.alpha_composite(layer)
    cells = np.asarray(sheet.convert("RGB")).reshape(len(FRAMES), CELL, -1, CELL, 3).swapaxes(1, 2)
    frames = [row[:count] for row, count in zip(cells, FRAMES.values(), strict=True)]
    views, poses = pose_names(FRAMES.values())
    return Members(np.concatenate(frames), views=views, poses=poses)


def pose_names(counts: Iterable[int]) -> tuple[list[str], list[str]]:
    """Each frame's view and pose, given the number of frames in each animation."""
    frames = [(name, at) for name, count in zip(FRAMES, counts, strict=True) for at in range(count)]
    return [name for name, _ in frames], [f"{name} {at}" for name, at in frames]


def standard_characters() -> list[Character]:
    """672 outfits, no two alike apart from the weapon."""
    outfits = resources.files(__package__).joinpath("outfits.txt").read_text("ascii").split()
    splits = [split for split, count in CHARACTERS.items() for _ in range(count)]
    characters = []
    for split, (sex, *choices) in zip(splits, map(list, outfits), strict=True):
        paths = [part[int(choice)] for part, choice in zip(PARTS.values(), choices, strict=True)]
        characters.append(Character(split, tuple(path.format(sex=SEXES[sex]) for path in paths)))
    return characters


def read_characters(table: Path) -> list[Character]:
    """A table with a `split` column and a layer's path under each part. A part may be empty."""
    characters = []
    for line, row in read_table(table, ["split", *PARTS]).items():
        if row["split"].lower() not in SPLITS:
            raise UserError(
                f"{table}, line {line}: the split is {row['split']!r}; "
                f"write one of {', '.join(SPLITS)}."
            )
        layers = tuple(row[part].replace("\\", "/") for part in PARTS if row[part])
        characters.append(Character(row["split"].lower(), layers))
    return characters

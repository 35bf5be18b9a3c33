"""Which layers make each character."""

from importlib import resources
from pathlib import Path
from typing import NamedTuple

from gvae_tf.data.dataset import SPLITS
from gvae_tf.data.table import read_table
from gvae_tf.errors import UserError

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

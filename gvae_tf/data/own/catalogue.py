"""Reads the groups from a CSV file."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from gvae_tf.data.own.names import SPLIT_NAMES, Labels, Listing, Spellings, as_text
from gvae_tf.data.store import DECISIVE
from gvae_tf.data.table import read_table
from gvae_tf.errors import UserError

# Many subjects would become one under any of these.
LOST_NAME = re.compile(r"#N/A|#[A-Z/0]+[!?]|N/A|<NA>|NA|NaN|nan|NULL|null|\d([.,]\d+)?E\+\d\d")
# A column with more values or longer ones, such as a price or a description, is no factor.
MOST_VALUES, LONGEST_VALUE, MOST_FACTORS = 256, 40, 16


def list_table(table: str) -> Listing:
    """In order of path, so that sorting the rows changes nothing."""
    labelled: dict[str, Labels] = {}
    folder = os.path.dirname(table)
    spellings = {column: Spellings.in_folder(folder) for column in ("group", "domain", "view")}
    rows = read_table(Path(table), ["path", "group"], ["domain", "view", "split"])
    if not rows:
        raise UserError(f"{table} has no row below its header: list the pictures there.")
    factors = list(_other_factors(list(rows.values())))[:MOST_FACTORS]
    for line, row in rows.items():
        where, written, split = f"{table}, line {line}", row["path"], row["split"].lower()
        if not (written and row["group"]):
            raise UserError(f"{where}: give both a path and a group, or delete the row.")
        if split and split not in SPLIT_NAMES:
            raise UserError(f"{where}: the split {split!r} is not train, validation or test.")
        if LOST_NAME.fullmatch(row["group"]) and not spellings["group"].exact:
            raise UserError(
                f"{where}: the group {row['group']!r} is what a program writes for a missing or "
                f"rounded value: mend it, or {spellings['group'].remedy} if it is a name."
            )
        names = {
            column: known.of_text(as_text(" ".join(row[column].split())), f"{where}: the {column}")
            for column, known in spellings.items()
        }
        others = tuple((name, row[name]) for name in factors)
        labels = Labels(**names, split=SPLIT_NAMES.get(split, ""), others=others)
        if labelled.setdefault(_find(folder, written), labels)[:-1] != labels[:-1]:
            raise UserError(f"{where}: {written} is listed above with other labels: keep one row.")
    paths = sorted(labelled, key=as_text)
    if not any(map(os.path.isfile, paths)):
        raise UserError(
            f"No file of {table} exists, such as {as_text(paths[0])}: "
            "write each path in full, or from the folder of the CSV file."
        )
    return Listing(paths, [labelled[path] for path in paths], [])


def _other_factors(rows: list[dict[str, str]]) -> Iterator[str]:
    """Poses follow from the views, so a column of that name is not among them."""
    for name in rows[0]:
        values = {row[name] for row in rows}
        is_other = name not in ("", "path", "pose", *DECISIVE)
        if is_other and len(values) <= MOST_VALUES and max(map(len, values)) <= LONGEST_VALUE:
            yield name


def _find(folder: str, written: str) -> str:
    """Whichever way the system that wrote the path spells folders and accents."""
    slashed = os.path.expanduser(written.replace("\\", "/"))
    spellings = (written, slashed, *(unicodedata.normalize(f, slashed) for f in ("NFC", "NFD")))
    paths = [os.path.normpath(os.path.join(folder, spelling)) for spelling in spellings]
    return next(filter(os.path.exists, paths), paths[0])

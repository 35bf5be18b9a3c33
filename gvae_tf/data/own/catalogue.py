"""Reads the groups from a CSV file."""

import contextlib
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path

from gvae_tf.config.layout import BOXES, LABELS
from gvae_tf.data.own.boxes import file_of, fragment
from gvae_tf.data.own.names import CLUSTER, SPLIT_NAMES, Labels, Listing, Spellings, as_text
from gvae_tf.data.store import DECISIVE
from gvae_tf.data.table import NoHeaderError, read_table
from gvae_tf.errors import UserError

# Many subjects would become one under any of these.
LOST_NAME = re.compile(r"#N/A|#[A-Z/0]+[!?]|N/A|<NA>|NA|NaN|nan|NULL|null|\d([.,]\d+)?E\+\d\d")
# A column with more values or longer ones, such as a price or a description, is no factor.
MOST_VALUES, LONGEST_VALUE, MOST_FACTORS = 256, 40, 16


def list_table(table: str, headers: Mapping[str, str]) -> Listing:
    """In order of path, so that sorting the rows changes nothing. `headers` are the user's own
    names for columns."""
    labelled: dict[str, Labels] = {}
    folder = os.path.dirname(table)
    spellings = {column: Spellings.in_folder(folder) for column in ("group", "domain", "view")}
    rows = _rows(Path(table), headers)
    if not rows:
        raise UserError(f"{table} has no row below its header: list the pictures there.")
    others = _other_factors(list(rows.values()), {*headers, *headers.values()})
    factors = list(others)[:MOST_FACTORS]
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
        further = tuple((name, row[name]) for name in factors)
        labels = Labels(**names, split=SPLIT_NAMES.get(split, ""), others=further)
        if labelled.setdefault(_path_in(row, headers, folder, where), labels)[:-1] != labels[:-1]:
            raise UserError(f"{where}: {written} is listed above with other labels: keep one row.")
    paths = sorted(labelled, key=as_text)
    if not any(os.path.isfile(file_of(path)) for path in paths):
        raise UserError(
            f"No file of {table} exists, such as {as_text(paths[0])}: "
            "write each path in full, or from the folder of the CSV file."
        )
    return Listing(paths, [labelled[path] for path in paths], [])


def list_paths(table: str, headers: Mapping[str, str]) -> list[str]:
    """Of a table that needs no labels, in its own order."""
    headers = {ours: headers[ours] for ours in headers if ours not in LABELS[1:]}
    rows = _rows(Path(table), headers | {"group": headers.get("path", "path")})
    folder, listed = os.path.dirname(table), ((n, row) for n, row in rows.items() if row["path"])
    return [_path_in(row, headers, folder, f"{table}, line {line}") for line, row in listed]


def _path_in(row: dict[str, str], headers: Mapping[str, str], folder: str, where: str) -> str:
    """With any box."""
    box = next((columns for columns in BOXES if headers.keys() >= set(columns)), ())
    file = file_of(row["path"])
    part = fragment({column: row[column] for column in box}, where) or row["path"][len(file) :]
    return _find(folder, file) + part


def _rows(table: Path, headers: Mapping[str, str]) -> dict[int, dict[str, str]]:
    """With our names for the columns too."""
    needed = {"path": "path", "group": "group", **headers}
    try:
        rows = read_table(table, [*dict.fromkeys(needed.values())], LABELS[2:])
    except NoHeaderError as error:
        if not headers:
            with contextlib.suppress(NoHeaderError):
                return _rows(table, {"group": CLUSTER})
        raise NoHeaderError(f"{error} --columns=path=NAME,group=NAME names others.") from error
    return {n: row | {ours: row[needed[ours]] for ours in needed} for n, row in rows.items()}


def _other_factors(rows: list[dict[str, str]], taken: set[str]) -> Iterator[str]:
    """Poses follow from the views, so a column of that name is not among them."""
    for name in rows[0]:
        values = {row[name] for row in rows}
        is_other = name not in ("", "path", "pose", *DECISIVE, *taken)
        if is_other and len(values) <= MOST_VALUES and max(map(len, values)) <= LONGEST_VALUE:
            yield name


def _find(folder: str, written: str) -> str:
    """Whichever way the system that wrote the path spells folders and accents."""
    slashed = os.path.expanduser(written.replace("\\", "/"))
    spellings = (written, slashed, *(unicodedata.normalize(f, slashed) for f in ("NFC", "NFD")))
    paths = [os.path.normpath(os.path.join(folder, spelling)) for spelling in spellings]
    return next(filter(os.path.exists, paths), paths[0])

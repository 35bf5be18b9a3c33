"""Writes CSV files in which no name can act as a formula."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from gvae_tf.files import replacing

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", " ")


def path_cell(path: str) -> str:
    """Still the same path."""
    return f"./{path}" if path.startswith(FORMULA_STARTS) else path


def name_cell(name: str) -> str:
    return f"'{name}" if name.startswith(FORMULA_STARTS) else name


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """All text is quoted, so that it stays one cell where the separator is a semicolon."""
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        csv.writer(file).writerow(header)
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)

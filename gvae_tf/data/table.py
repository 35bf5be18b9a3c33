"""Reads a CSV file as spreadsheets save it."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from gvae_tf.errors import UserError


def read_table(path: Path, columns: Sequence[str]) -> dict[int, dict[str, str]]:
    """The `columns` of each row, by line number. The header is the first row with them all."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'.") from error
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise UserError(
                f"{path}, line {reader.line_num}: {error}; check its quotes."
            ) from error
        for position, (_, cells) in enumerate(rows):
            header = [cell.lower() for cell in cells]
            if set(columns) <= set(header):
                return {
                    line: {name: (row + [""] * len(header))[header.index(name)] for name in columns}
                    for line, row in rows[position + 1 :]
                    if any(row) and row != cells
                }
    raise UserError(f"{path} has no header row: it needs the columns {', '.join(columns)}.")

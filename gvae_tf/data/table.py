"""Reads a CSV file as spreadsheets save it."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from gvae_tf.errors import UserError


class NoHeaderError(UserError):
    """No row has all the columns that are needed."""


def read_table(
    path: Path, columns: Sequence[str], optional: Sequence[str] = ()
) -> dict[int, dict[str, str]]:
    """Each row's cells, by line number. The header is the first row with all `columns`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'.") from error
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [
                (reader.line_num, [cell.replace("\0", "").strip() for cell in row])
                for row in reader
            ]
        except csv.Error as error:
            raise UserError(
                f"{path}, line {reader.line_num}: {error}; check its quotes."
            ) from error
        for position, (line, cells) in enumerate(rows):
            header = [cell.lower() for cell in cells]
            if not set(columns) <= set(header):
                continue
            if twice := [name for name in (*columns, *optional) if header.count(name) > 1]:
                raise UserError(f"{path}, line {line}: two columns are named {twice[0]}; keep one.")
            body = [(line, row) for line, row in rows[position + 1 :] if any(row) and row != cells]
            return {
                line: _named(row, header, (*columns, *optional), f"{path}, line {line}")
                for line, row in body
            }
    raise NoHeaderError(f"{path} has no header row: it needs the columns {', '.join(columns)}.")


def _named(row: list[str], header: list[str], names: Sequence[str], where: str) -> dict[str, str]:
    if any(row[len(header) :]):
        raise UserError(f"{where} has more cells than the header: quote those that hold a comma.")
    if any("\n" in cell for name, cell in zip(header, row, strict=False) if name in names):
        raise UserError(f"{where} ends a cell of several lines: check the quotes above it.")
    return dict.fromkeys([*header, *names], "") | dict(zip(header, row, strict=False))

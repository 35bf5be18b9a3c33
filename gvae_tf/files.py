"""Writes that a crash cannot leave half done."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import pydantic


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path to write to, which takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        flush(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Waits until the file is on the disk."""
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, record: object) -> None:
    """Writes a dataclass."""
    write_text(path, pydantic.TypeAdapter(type(record)).dump_json(record, indent=1).decode())

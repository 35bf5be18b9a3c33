"""Writes that a crash cannot leave half done, at any path that the system allows."""

import atexit
import contextlib
import hashlib
import json
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pydantic

# What reading an .npz file raises if that is missing, cut short or garbled.
DAMAGED_ARCHIVE = (FileNotFoundError, ValueError, KeyError, EOFError, zipfile.BadZipFile)
# TensorFlow reads a path as a pattern or an address, and takes it only as UTF-8.
_SPECIAL = re.compile(r"[][*?\\:\ud800-\udfff]")
_links: dict[str, Path] = {}


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path to write to, which takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The name itself may be as long as the system allows.
    mark = hashlib.sha256(os.fsencode(path.name)).hexdigest()[:8]
    partial = path.with_name(f".partial-{os.getpid()}-{mark}{path.suffix}")
    try:
        yield partial
        flush(partial)
        # A file that its owner has made private stays so.
        with contextlib.suppress(OSError):
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Waits until the file is on the disk."""
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_json(path: Path, record: object) -> None:
    """Writes a dataclass."""
    write_text(path, pydantic.TypeAdapter(type(record)).dump_json(record, indent=1).decode())


def with_paths_as_json(record: object) -> str:
    """A dataclass that may hold paths that are not UTF-8, which pydantic's own JSON refuses."""
    return json.dumps(pydantic.TypeAdapter(type(record)).dump_python(record), indent=1)


def with_paths_from_json[Record](kind: type[Record], text: str | bytes) -> Record:
    return pydantic.TypeAdapter(kind).validate_python(json.loads(text))


def checksum(path: Path) -> str:
    """The SHA-256 of a file, or of the names and contents of the files in a folder."""
    if path.is_dir():
        inside = [(item.name, checksum(item)) for item in sorted(path.glob("[!.]*"))]
        return hashlib.sha256(ascii(inside).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def plain(folder: Path) -> Path:
    """`folder` under a path that TensorFlow takes literally: itself, or a link to it that lasts as
    long as this process."""
    target = os.path.abspath(folder)
    if not _SPECIAL.search(Path(target).as_posix().removeprefix(Path(target).drive)):
        return folder
    if target not in _links:
        scratch = tempfile.mkdtemp(prefix="gvae_tf-")
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        _links[target] = Path(scratch, "link")
        _links[target].symlink_to(folder.resolve(), target_is_directory=True)
    return _links[target]

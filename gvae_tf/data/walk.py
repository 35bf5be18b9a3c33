"""Lists the files under a folder."""

import os
from collections.abc import Iterator

# What archivers, file servers and Windows leave among users' files.
CLUTTER = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")


def walk(folder: str | os.PathLike[str]) -> Iterator[str]:
    """Every file but the hidden ones, through links but never twice through one folder."""

    def refuse(error: OSError) -> None:
        raise error

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(filter(_is_shown, folders))
        yield from (os.path.join(parent, name) for name in sorted(filter(_is_shown, names)))


def _is_shown(name: str) -> bool:
    return not name.startswith(".") and name not in CLUTTER

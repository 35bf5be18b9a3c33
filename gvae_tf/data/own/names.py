"""Users' names of files and groups."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from gvae_tf.errors import UserError

MOST_LISTED = 20


def as_text(name: str) -> str:
    """Safe to print and to store, and the same whether macOS or Linux spelled the accents."""
    name = unicodedata.normalize("NFC", name)
    if name.isprintable():
        return name
    # Control characters, and the bytes of a name that is not UTF-8.
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in name)


def group_name(group: Any) -> str:
    if np.size(group) != 1:
        raise UserError(
            f"A group has the shape {np.shape(group)}: give one for each example, unbatched."
        )
    group = np.asarray(group).item()
    if group is None or group != group or group in ("", b""):
        raise UserError("An example has no group: give it one, or leave it out.")
    return as_text(
        group.decode(errors="surrogateescape") if isinstance(group, bytes) else str(group)
    )


def listed(names: Sequence[str], most: int = MOST_LISTED) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(as_text, names[:most])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"

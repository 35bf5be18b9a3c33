"""How users' files tell their groups."""

import re

from gvae_tf.config.kinds import Kind, whole_number
from gvae_tf.config.settings import Settings, setting

LABELS = ("path", "group", "domain", "view", "split")
# The ways to give a box: in one cell, by two corners, or by a corner and a size.
BOXES = (("box",), ("left", "top", "right", "bottom"), ("left", "top", "width", "height"))


def _pattern(text: str) -> str | None:
    try:
        pattern = re.compile(text)
    except re.PatternError:
        return None
    named = pattern.groupindex.keys()
    is_clear = "group" in named if named else pattern.groups == 1
    return text if is_clear and named <= set(LABELS[1:4]) else None


def _renamings(text: str) -> dict[str, str]:
    pairs = [pair.lower().split("=", 1) for pair in text.split(",")]
    return {ours.strip(): theirs.strip() for ours, theirs in pairs}


def _columns(text: str) -> str | None:
    renamed = _renamings(text)
    box = renamed.keys() - LABELS
    return text if all(renamed.values()) and (not box or box in map(set, BOXES)) else None


class Layout(Settings):
    # A run holds its data by the fingerprint, however that data is found.
    group_depth: int | None = setting(
        None, whole_number(1, 32), "How deep the groups' folders lie.", free=True
    )
    group_pattern: str | None = setting(
        None,
        Kind(
            _pattern,
            r"a regular expression with one pair of brackets around the group, such as '^(\d+)_'",
        ),
        r"Takes the group from the file's name: '^(\d+)_' finds 0042 in 0042_c1_017.jpg.",
        free=True,
    )
    columns: str | None = setting(
        None,
        Kind(
            _columns,
            f"pairs such as path=file,group=label, for {', '.join(LABELS)}, and for "
            + " or ".join(map("+".join, BOXES)),
        ),
        "A CSV file's own names for the columns, and a box to crop: path=file,group=id,box=bbox.",
        free=True,
    )

    @property
    def headers(self) -> dict[str, str]:
        """The user's header of each column that `columns` names."""
        return _renamings(self.columns) if self.columns else {}

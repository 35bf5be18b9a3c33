"""The pretrained trunks that `--trunk` names, and how one is tuned."""

import os
import re

from gvae_tf.config.kinds import Kind, choice, number, whole_number
from gvae_tf.config.settings import Settings, setting

AUTO, NONE = "auto", "none"
DEFAULT_TRUNK = "facebook/dinov2-small"
# A name alone always means these commits, whatever the hub holds later.
PINNED = {
    DEFAULT_TRUNK: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "facebook/dinov2-base": "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    "facebook/dinov2-large": "47b73eefe95e8d44ec3623f8890bd894b6ea2d6c",
}
AT_COMMIT = re.compile(r"[\w.-]+/[\w.-]+@[0-9a-f]{40}")
PATCH = 14
# In place of the model's. A head that keeps only 128 directions loses about a point of 1-shot.
TRUNK_DEFAULTS = {"content_dims": 256}
PRECISION = choice(("float32", "mixed_bfloat16"))
# What a head can read: the trunk before and after tuning, and a small network from scratch.
TUNED, UNTUNED, SCRATCH = SOURCES = ("tuned", "untuned", "scratch")


def _trunk(text: str) -> str | None:
    if text.lower() in (AUTO, NONE, *PINNED):
        return text.lower()
    if AT_COMMIT.fullmatch(text):
        return text
    # A stored path is taken on trust, since a run outlives the folder.
    path = os.path.expanduser(text)
    return os.path.abspath(path) if os.path.isdir(path) or os.path.isabs(path) else None


TRUNK = Kind(_trunk, f"{AUTO}, {NONE}, {', '.join(PINNED)}, OWNER/NAME@COMMIT, or a folder")
SOURCE_LIST = Kind(
    lambda text: text if set(text.split(",")) <= set(SOURCES) else None,
    f"some of {', '.join(SOURCES)}, with commas",
)


class TrunkSettings(Settings):
    """A run fills in those that are None, and flags.txt then has them."""

    trunk: str = setting(
        NONE,
        TRUNK,
        "The pretrained network for the content: auto, none, a hub name such as "
        f"{DEFAULT_TRUNK}, or a folder. See docs/trunk.md.",
    )
    trunk_size: int | None = setting(
        None,
        whole_number(PATCH, 518),
        "The longer side at which the trunk sees a picture. Default: by the budget.",
    )
    frozen_blocks: int | None = setting(
        None, whole_number(0, 63), "The trunk's first blocks, which are not tuned."
    )
    token_share: float | None = setting(
        None,
        number(lambda value: 0 < value <= 1, "a number above 0, up to 1"),
        "The share of a picture's patches that a step of tuning looks at.",
    )
    trunk_precision: str | None = setting(
        None, PRECISION, "float32 or mixed_bfloat16, for tuning. Default: the quicker.", free=True
    )

    @property
    def is_used(self) -> bool:
        return self.trunk != NONE

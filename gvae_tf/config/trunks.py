"""The pretrained networks that `--trunk` and `--perceptual` name, and how a trunk is tuned."""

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
PERCEIVER = "timm/resnet18.a1_in1k"
COMMITS = PINNED | {PERCEIVER: "491b427b45c94c7fb0e78b5474cc919aff584bbf"}
AT_COMMIT = re.compile(r"[\w.-]+/[\w.-]+@[0-9a-f]{40}")
PATCH = 14
# In place of the model's. A head that keeps only 128 directions loses about a point of 1-shot.
TRUNK_DEFAULTS = {"content_dims": 256}
PRECISION = choice(("float32", "mixed_bfloat16"))
# What a head can read: the trunk before and after tuning, and a small network from scratch.
TUNED, UNTUNED, SCRATCH = SOURCES = ("tuned", "untuned", "scratch")


def _weights(*names: str) -> Kind:
    def convert(text: str) -> str | None:
        if text.lower() in names:
            return text.lower()
        if AT_COMMIT.fullmatch(text):
            return text
        # A stored path is taken on trust, since a run outlives the folder.
        path = os.path.expanduser(text)
        return os.path.abspath(path) if os.path.isdir(path) or os.path.isabs(path) else None

    return Kind(convert, f"{', '.join(names)}, OWNER/NAME@COMMIT, or a folder")


TRUNK = _weights(AUTO, NONE, *PINNED)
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
    perceptual: str | None = setting(
        None,
        _weights(NONE, PERCEIVER),
        "The ResNet-18 whose features sharpen the unet decoder: none, a hub name or a folder. "
        f"Default: {PERCEIVER}, if it can be downloaded.",
        free=True,
    )

    @property
    def is_used(self) -> bool:
        return self.trunk != NONE

    @property
    def uses_hub(self) -> bool:
        names = self.trunk, self.perceptual or NONE
        return any(name != NONE and not os.path.isabs(name) for name in names)

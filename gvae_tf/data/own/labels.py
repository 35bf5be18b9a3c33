"""What is known of a user's picture."""

from typing import NamedTuple

SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "dev": "validation",
    "test": "test",
    "testing": "test",
}


class Labels(NamedTuple):
    """The empty name stands for what is not known."""

    group: str
    domain: str = ""
    view: str = ""
    split: str = ""


class Listing(NamedTuple):
    """Files with their labels, and notes on what was passed over."""

    paths: list[str]
    labels: list[Labels]
    notes: list[str]

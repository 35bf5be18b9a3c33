"""What models take, give, and say of themselves."""

import collections
import dataclasses
import functools
from typing import Any, NamedTuple


class Batch(NamedTuple):
    """Attributes:
    images: uint8 `[groups, members, H, W, C]`, or float32 vectors in their place.
    mask: `[groups, members]`, false for padding.
    class_id: `[groups]`, equal for groups of one class.
    class_size: `[groups]`, the number of images in each class; None if it is not known.
    cached: for each image, what layers that are frozen in this stage give; None if they must run.
    """

    images: Any
    mask: Any
    class_id: Any
    class_size: Any
    cached: Any = None


class Codes(NamedTuple):
    """The means and standard deviations of single images, in the models that split them in two."""

    content: Any
    transformation: Any
    content_stddev: Any
    transformation_stddev: Any


class SingleCode(NamedTuple):
    content: Any
    content_stddev: Any


# A named tuple with a `content`, and whatever else a model's `encode` gives.
type AnyCodes = Any


@functools.cache
def tuple_of(codes: tuple[str, ...]) -> Any:
    """The named tuple for the means of `codes`, and then their standard deviations."""
    fields = (*codes, *(f"{code}_stddev" for code in codes))
    known: dict[tuple[str, ...], Any] = {kind._fields: kind for kind in (Codes, SingleCode)}
    return known.get(fields) or collections.namedtuple("Codes", fields)


@dataclasses.dataclass(frozen=True)
class Term:
    """How the report shows a term of the loss. `note` is for the caption."""

    title: str
    unit: str = "nats a group"
    note: str = ""


@dataclasses.dataclass(frozen=True)
class Description:
    """What the report needs of a model. `GroupModel` describes the fields."""

    title: str
    summary: str
    uses_groups: bool
    principal_axes: bool
    if_collapsed: str
    if_weak: str
    dims: dict[str, int]
    terms: dict[str, Term]


RECONSTRUCTION = Term(
    "Reconstruction (minus log-likelihood)",
    note="Reconstruction falls as the images are redrawn better; it includes a constant of 0.92 "
    "for each pixel value.",
)
CONTENT_KL = Term("Content KL", note="Each KL term is the information that its code carries.")
PERCEPTUAL = Term(
    "Perceptual loss",
    "times the group's size",
    "The perceptual loss falls as drawings get sharper.",
)

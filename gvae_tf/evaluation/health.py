"""Tells a collapsed run, by the rule of Hosoya 2019 and its like for the other codes."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.models import AnyCodes, GroupModel

EFFECTIVE_STDDEV = 0.1
FEWEST_CONTENT_DIMS = 4


@dataclasses.dataclass(frozen=True)
class EffectiveDims:
    """None for a code that the model lacks."""

    content: int
    transformation: int | None = None
    latent: int | None = None

    def by_code(self) -> dict[str, int]:
        return {code: count for code, count in vars(self).items() if count is not None}


def by_spread(means: NDArray[Any]) -> NDArray[np.int64]:
    """The effective dimensions, whose means have an s.d. of at least 0.1, widest first."""
    spread = means.std(axis=0)
    return np.argsort(-spread, kind="stable")[: np.count_nonzero(spread >= EFFECTIVE_STDDEV)]


def effective_dims(codes: AnyCodes) -> EffectiveDims:
    names = [field.name for field in dataclasses.fields(EffectiveDims)]
    counts = {name: len(by_spread(getattr(codes, name))) for name in names if name in codes._fields}
    return EffectiveDims(**counts)


def collapse(
    effective: EffectiveDims, content_dims: int, fewest_content_dims: int = FEWEST_CONTENT_DIMS
) -> str | None:
    """Why the codes count as collapsed, or None if they are healthy."""
    if effective.transformation == 0:
        return "no transformation dimension is effective"
    if effective.latent == 0:
        return "the outer means have shrunk, and no latent dimension is effective"
    # A content code that is smaller than the rule's number passes by using all that it has.
    if effective.content < min(fewest_content_dims, content_dims):
        return f"only {effective.content} of {content_dims} content dimensions are effective"
    return None


def collapse_of(
    model: GroupModel, effective: EffectiveDims, fewest_content_dims: int
) -> str | None:
    vital = {code: n for code, n in effective.by_code().items() if code not in model.SPARE_CODES}
    return collapse(EffectiveDims(**vital), model.dims["content"], fewest_content_dims)


def dims_needed(data: GroupedImages) -> int:
    """Of the content. Few classes need few, and a factor such as sex, in data with domains, one."""
    if data.domains is not None:
        return 1
    return max(1, min(FEWEST_CONTENT_DIMS, len(data.class_sizes) - 1))

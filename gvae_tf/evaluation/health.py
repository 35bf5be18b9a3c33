"""The paper's rule for telling a collapsed run."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.models import Codes

EFFECTIVE_STDDEV = 0.1
FEWEST_CONTENT_DIMS = 4


@dataclasses.dataclass(frozen=True)
class EffectiveDims:
    content: int
    transformation: int


def by_spread(means: NDArray[Any]) -> NDArray[np.int64]:
    """The effective dimensions, whose means have an s.d. of at least 0.1, widest first."""
    spread = means.std(axis=0)
    return np.argsort(-spread, kind="stable")[: np.count_nonzero(spread >= EFFECTIVE_STDDEV)]


def effective_dims(codes: Codes) -> EffectiveDims:
    return EffectiveDims(len(by_spread(codes.content)), len(by_spread(codes.transformation)))


def collapse(codes: Codes) -> str | None:
    """Why the codes count as collapsed, or None if they are healthy."""
    effective, content_dims = effective_dims(codes), codes.content.shape[1]
    if effective.transformation == 0:
        return "no transformation dimension is effective"
    # A content code that is smaller than the rule's number passes by using all that it has.
    if effective.content < min(FEWEST_CONTENT_DIMS, content_dims):
        return f"only {effective.content} of {content_dims} content dimensions are effective"
    return None

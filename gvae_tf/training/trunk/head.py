"""Fits a head in closed form, and picks what it reads on validation classes.

Each source's features are divided by their covariance within classes, so that what differs among
one subject's pictures counts least. The head keeps the widest directions of the result.
"""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from gvae_tf.config.trunks import SCRATCH, UNTUNED
from gvae_tf.data.grouped_images import less_class_means
from gvae_tf.evaluation.few_shot import directions, few_shot
from gvae_tf.training.history import Pick

# Added to the covariance, in units of its mean variance. The first of each list is the default.
SHRINKAGES = (1.0, 0.3, 3.0, 0.1, 10.0, 100.0)
SCRATCH_WEIGHTS = (1.0, 0.5, 2.0)
GALLERIES = 40
# Of the errors: any other choice must remove this share to displace the default.
MARGIN = 0.02
SMALLEST_VARIANCE = 1e-4

Matrix = NDArray[Any]


class Labelled(NamedTuple):
    """`features` are `[N, width]` by source."""

    features: Mapping[str, Matrix]
    class_ids: NDArray[np.int64]


class FittedHead(NamedTuple):
    """The content is the sum of each source's direction times its kernel, plus the bias. It has a
    mean variance of 1, and `log_variances` are those within a class."""

    kernels: dict[str, Matrix]
    bias: Matrix
    log_variances: Matrix

    def content(self, features: Mapping[str, Matrix]) -> Matrix:
        parts = (directions(features[source]) @ one for source, one in self.kernels.items())
        return sum(parts, self.bias)


def fit_head(training: Labelled, validation: Labelled | None, dims: int) -> tuple[FittedHead, Pick]:
    """Without `validation`, it joins the first of the trunk's sources and the one from scratch."""

    def best(heads: Sequence[FittedHead], doubts: Iterable[int]) -> tuple[FittedHead, float]:
        if validation is None:
            return heads[0], math.nan
        scores = np.array([_one_shot(head, validation) for head in heads])
        place = int(np.argmin((100 - scores) * (1 + MARGIN * np.array([*doubts]))))
        return heads[place], float(scores[place])

    def best_or_first(heads: Sequence[FittedHead]) -> tuple[FittedHead, float]:
        return best(heads, (head is not heads[0] for head in heads))

    whitenings = {}
    for source, features in training.features.items():
        choices = _whitenings(directions(features), training.class_ids)
        heads = [_joined({source: one}, training, dims) for one in choices]
        chosen, _ = best_or_first(heads)
        whitenings[source] = next(w for w, h in zip(choices, heads, strict=True) if h is chosen)

    heads, scores = [], {}
    for sources in _choices([*training.features]):
        weighed = [
            {one: whitenings[one] * (weight if one == SCRATCH else 1) for one in sources}
            for weight in SCRATCH_WEIGHTS[: 1 if len(sources) == 1 else None]
        ]
        head, scores[",".join(sources)] = best_or_first(
            [_joined(w, training, dims) for w in weighed]
        )
        heads.append(head)
    head, _ = best(heads, (UNTUNED in one.kernels for one in heads))
    return head, Pick([*head.kernels], scores if validation else {})


def _one_shot(head: FittedHead, validation: Labelled) -> float:
    trials = few_shot(head.content(validation.features), validation.class_ids, [1], GALLERIES)
    return trials[1].score_by_class.mean


def _choices(sources: Sequence[str]) -> list[tuple[str, ...]]:
    """Joined ones first, since two views of a picture seldom fail together."""
    trunks = [source for source in sources if source != SCRATCH]
    joined = itertools.product(trunks, [SCRATCH] * (SCRATCH in sources))
    return [*joined, *((source,) for source in sources)]


def _whitenings(features: Matrix, class_ids: NDArray[np.int64]) -> list[Matrix]:
    """One for each of `SHRINKAGES`. Each gives the centred features a mean squared length of 1."""
    residuals = less_class_means(features, class_ids)
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    # Copies of one picture do not vary at all.
    variances = variances.clip(0) + np.finfo(np.float32).eps
    overall = (features @ axes).var(axis=0) + np.finfo(np.float32).eps
    scales = [1 / (variances + share * variances.mean()) for share in SHRINKAGES]
    return [axes * np.sqrt(scale / (scale @ overall)) for scale in scales]


def _joined(whitenings: Mapping[str, Matrix], training: Labelled, dims: int) -> FittedHead:
    features = np.hstack([directions(training.features[source]) for source in whitenings])
    whitening, mean = scipy.linalg.block_diag(*whitenings.values()), features.mean(axis=0)
    whitened = (features - mean) @ whitening
    variances, axes = np.linalg.eigh(whitened.T @ whitened / len(whitened))
    widest = axes[:, ::-1][:, :dims]
    scale = (dims / max(variances[-dims:].sum(), SMALLEST_VARIANCE)) ** 0.5
    kernel = np.pad(whitening @ widest * scale, [(0, 0), (0, dims - widest.shape[1])])
    within = less_class_means(features @ kernel, training.class_ids).var(axis=0)
    ends = np.cumsum([len(one) for one in whitenings.values()])
    kernels = dict(zip(whitenings, np.split(kernel.astype("f4"), ends[:-1]), strict=True))
    return FittedHead(kernels, (-mean @ kernel).astype("f4"), np.log(within + SMALLEST_VARIANCE))

"""What a model's codes hold of the factors that the pictures are made from."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from gvae_tf.data.factors import FactorIds, factor_ids
from gvae_tf.data.grouped_images import random_places
from gvae_tf.evaluation.disentanglement import Array, dci, factor_vae, mig, sap
from gvae_tf.evaluation.measure import Measure, Scored
from gvae_tf.evaluation.probes import forest_predictions

MOST_CLASSES, MOST_IMAGES, FEWEST_IMAGES = 100, 4500, 30
# One picture in so many is scored, and the classifiers learn from the others.
SCORED_EVERY = 3


@dataclasses.dataclass(frozen=True)
class FactorScores:
    """All are from 0 to 1. The first six are of all the codes, side by side.

    Attributes:
        readable: by code and factor, the accuracy of a forest that sees that code alone.
        chance: by factor, the accuracy of always naming its commonest value.
    """

    mig: float
    sap: float
    factor_vae: float
    dci_disentanglement: float
    dci_completeness: float
    dci_informativeness: float
    readable: dict[str, dict[str, float]]
    chance: dict[str, float]


def score_factors(codes: Mapping[str, Array], factors: FactorIds) -> FactorScores | None:
    """None unless two factors vary among the pictures that the classifiers learn from."""
    joined = np.hstack([*codes.values()])
    known = np.random.RandomState(0).permutation(len(joined)) % SCORED_EVERY > 0
    factors = {name: ids for name, ids in factors.items() if np.ptp(ids[known])}
    if len(factors) < 2 or len(joined) < FEWEST_IMAGES:
        return None
    table = np.stack([*factors.values()], axis=1)

    def readable(code: Array, ids: Array) -> float:
        named = forest_predictions(code[known], ids[known], code[~known])
        return float(np.mean(named == ids[~known]))

    return FactorScores(
        mig(joined, table),
        sap(joined, table, known),
        factor_vae(joined, table),
        *dci(joined, table, known),
        {name: {f: readable(codes[name], factors[f]) for f in factors} for name in codes},
        {name: float(np.bincount(ids).max() / len(ids)) for name, ids in factors.items()},
    )


def _of_a_sample(scored: Scored) -> FactorScores | None:
    data, fields = scored.data, scored.codes._fields
    each = MOST_IMAGES // min(len(data.class_sizes), MOST_CLASSES)
    places = random_places(data.class_ids, np.random.RandomState(0))
    chosen = data.in_some_classes(MOST_CLASSES) & (places < each)
    names = [name for name in ("content", "transformation") if name in fields]
    codes = {name: getattr(scored.codes, name)[chosen] for name in names}
    return score_factors(codes, {name: ids[chosen] for name, ids in factor_ids(data).items()})


FACTOR_SCORES = Measure(
    "factor_scores", _of_a_sample, needs=lambda it: it.all_measures and it.data.other_factors
)

"""Every number that says how good a model is on unseen classes."""

import dataclasses
from typing import Any

from gvae_tf.data.dataset import Factors
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.evaluation.baselines import BASELINES, Baselines
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.domains import DOMAINS, DomainScores
from gvae_tf.evaluation.factor_scores import FACTOR_SCORES, FactorScores
from gvae_tf.evaluation.feature_distance import FEATURE_DISTANCE, FeatureDistance
from gvae_tf.evaluation.few_shot import Score, few_shot, scores_of
from gvae_tf.evaluation.health import EffectiveDims, collapse_of, dims_needed, effective_dims
from gvae_tf.evaluation.measure import Measure, Scored, Untuned
from gvae_tf.evaluation.pose_retrieval import POSE_RETRIEVAL, PoseRetrieval
from gvae_tf.evaluation.recognition import Recognition
from gvae_tf.evaluation.swap_error import SWAP_ERROR
from gvae_tf.evaluation.swap_recognition import SWAP_RECOGNITION, SwapRecognition
from gvae_tf.evaluation.views import BY_VIEW, ViewAnalysis
from gvae_tf.models import AnyCodes


def _leak(scored: Scored) -> Score | None:
    trials = few_shot(scored.codes.transformation, scored.data.class_ids, shots=[1])
    return scores_of(trials, scored.by_class).get(1)


FEW_SHOT = Measure("few_shot", lambda scored: scores_of(scored.trials, scored.by_class))
LEAK = Measure(
    "leak",
    _leak,
    needs=lambda scored: "transformation" in scored.codes._fields,
    title="Leak",
    meaning="1-shot from the transformation code. At chance, that code says nothing of the class.",
    as_text="{0.mean:.1f} %".format,
)
MEASURES = [
    FEW_SHOT,
    BASELINES,
    LEAK,
    SWAP_ERROR,
    FEATURE_DISTANCE,
    SWAP_RECOGNITION,
    POSE_RETRIEVAL,
    FACTOR_SCORES,
    BY_VIEW,
    DOMAINS,
]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Scores:
    """A measure that the model or the data does not allow is None, or empty.

    Attributes:
        collapsed: why the model is no result, or None. If set, the rest serves diagnosis only.
        few_shot: from the content code, by number of shots.
        recognition, known_subjects: of naming the scored classes, and new pictures of trained ones.
    """

    collapsed: str | None
    effective_dims: EffectiveDims
    classes: int
    images: int
    few_shot: dict[int, Score] = dataclasses.field(default_factory=dict)
    recognition: Recognition | None = None
    known_subjects: Recognition | None = None
    baselines: Baselines = dataclasses.field(default_factory=lambda: Baselines({}, {}, {}))
    leak: Score | None = None
    swap_error: float | None = None
    feature_distance: FeatureDistance | None = None
    swap_recognition: SwapRecognition | None = None
    pose_retrieval: PoseRetrieval | None = None
    factor_scores: FactorScores | None = None
    by_view: ViewAnalysis | None = None
    domains: DomainScores | None = None
    others: dict[str, float] = dataclasses.field(default_factory=dict)

    def of(self, measure: Measure) -> Any:
        return getattr(self, measure.name, self.others.get(measure.name))


def score(
    coder: Coder,
    data: GroupedImages,
    codes: AnyCodes,
    held_out: bool = True,
    by_class: bool = False,
    training: GroupedImages | None = None,
    factors: Factors | None = None,
    untuned: Untuned | None = None,
    has_pose: bool = True,
    uses_hub: bool = False,
    all_measures: bool = False,
) -> Scores:
    """Scores the model on `data`, whose `codes` are `coder.encode(data.images)`.

    Args:
        held_out: false for data of the training, which tells only whether the model has collapsed.
        by_class: counts every class alike, where the paper counts every image alike.
        training: gives the mean picture of each pose, as a baseline for swaps.
        factors: the names of class and domain, in data whose splits share their classes.
        untuned: gives the codes of a run's trunk before tuning, as a baseline.
        has_pose: false for data on which swaps would mean nothing.
        uses_hub: allows the measures that download a network.
        all_measures: allows the slow ones.
    """
    allowed = has_pose, uses_hub, all_measures
    scored = Scored(coder, data, codes, by_class, training, factors, untuned, *allowed)
    dims = effective_dims(codes)
    found = {one.name: one.compute(scored) for one in MEASURES if held_out and one.needs(scored)}
    named = {field.name for field in dataclasses.fields(Scores)}
    return Scores(
        collapsed=collapse_of(coder.model, dims, dims_needed(data)),
        effective_dims=dims,
        classes=len(data.class_sizes),
        images=len(data.images),
        others={name: float(found[name]) for name in found if name not in named},
        **{name: found[name] for name in found if name in named},
    )

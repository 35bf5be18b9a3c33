"""Every number that says how good a model is on unseen classes."""

import dataclasses

import numpy as np

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.evaluation.baselines import histogram_code, pixel_code
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.few_shot import Score, Trials, few_shot
from gvae_tf.evaluation.health import EffectiveDims, collapse_of, dims_needed, effective_dims
from gvae_tf.evaluation.swap_error import swap_baselines, swap_error
from gvae_tf.evaluation.views import ViewAnalysis, analyse_views
from gvae_tf.models import AnyCodes, Codes


@dataclasses.dataclass(frozen=True)
class Baselines:
    """By number of shots, on the same splits as the model. `swap_error` is by what stands in for
    the swap."""

    chance: dict[int, float]
    pixels: dict[int, Score]
    histogram: dict[int, Score]
    swap_error: dict[str, float] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class Scores:
    """Attributes:
    collapsed: why the model is no result, or None. If set, the rest serves diagnosis only.
    few_shot: from the content code, by number of shots.
    leak: 1-shot from the transformation code, which should be chance. Like `swap_error` and
        `by_view`, it is None for a model without that code.
    """

    collapsed: str | None
    few_shot: dict[int, Score]
    baselines: Baselines
    leak: Score | None
    swap_error: float | None
    effective_dims: EffectiveDims
    classes: int
    images: int
    by_view: ViewAnalysis | None


def score(
    coder: Coder,
    data: GroupedImages,
    codes: AnyCodes,
    held_out: bool = True,
    by_class: bool = False,
    training: GroupedImages | None = None,
) -> Scores:
    """Scores the model on `data`, whose `codes` are `coder.encode(data.images)`.

    Args:
        held_out: false for data of the training, which tells only whether the model has collapsed.
        by_class: counts every class alike, where the paper counts every image alike.
        training: gives the mean picture of each pose, as a baseline for swaps.
    """
    trials = few_shot(codes.content, data.class_ids) if held_out else {}
    leak, swaps, by_view = {}, None, None
    baselines = _baselines(data, by_class) if held_out else Baselines({}, {}, {})
    if isinstance(codes, Codes) and held_out:
        leak = _scores(few_shot(codes.transformation, data.class_ids, shots=[1]), by_class)
        swaps = swap_error(coder, data, codes)
        baselines = dataclasses.replace(baselines, swap_error=swap_baselines(data, training))
        by_view = analyse_views(coder, data, codes, trials[1]) if trials else None
    dims = effective_dims(codes)
    return Scores(
        collapsed=collapse_of(coder.model, dims, dims_needed(data)),
        few_shot=_scores(trials, by_class),
        baselines=baselines,
        leak=leak.get(1),
        swap_error=swaps,
        effective_dims=dims,
        classes=len(data.class_sizes),
        images=len(data.images),
        by_view=by_view,
    )


def _scores(trials: dict[int, Trials], by_class: bool) -> dict[int, Score]:
    return {shots: one.score_by_class if by_class else one.score for shots, one in trials.items()}


# By the data's fingerprint, since the runs of a sweep share them.
_known_baselines: dict[tuple[str, bool], Baselines] = {}


def _baselines(data: GroupedImages, by_class: bool) -> Baselines:
    if (key := (data.fingerprint, by_class)) not in _known_baselines:
        images = np.asarray(data.images)
        pixels = few_shot(pixel_code(images), data.class_ids)
        histogram = {} if data.are_vectors else few_shot(histogram_code(images), data.class_ids)
        _known_baselines[key] = Baselines(
            chance={shots: trials.chance for shots, trials in pixels.items()},
            pixels=_scores(pixels, by_class),
            histogram=_scores(histogram, by_class),
        )
    return _known_baselines[key]

"""Every number that says how good a model is on unseen classes."""

import dataclasses

import numpy as np

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.evaluation.baselines import histogram_code, pixel_code
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.few_shot import Score, few_shot
from gvae_tf.evaluation.health import FEWEST_CONTENT_DIMS, EffectiveDims, collapse, effective_dims
from gvae_tf.evaluation.swap_error import swap_error
from gvae_tf.evaluation.views import ViewAnalysis, analyse_views
from gvae_tf.models import AnyCodes, Codes, ContentCode, ContrastiveGVAE


@dataclasses.dataclass(frozen=True)
class Baselines:
    """By number of shots, on the same splits as the model."""

    chance: dict[int, float]
    pixels: dict[int, Score]
    histogram: dict[int, Score]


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


def score(coder: Coder, data: GroupedImages, codes: AnyCodes, held_out: bool = True) -> Scores:
    """Scores the model on `data`, whose `codes` are `coder.encode(data.images)`. Data that is
    not `held_out` from training tells only whether the model has collapsed."""
    trials = few_shot(codes.content, data.class_ids) if held_out else {}
    leak, swaps, by_view = None, None, None
    if isinstance(codes, Codes) and held_out:
        leak = few_shot(codes.transformation, data.class_ids, shots=[1])
        swaps = swap_error(coder, data, codes)
        by_view = analyse_views(coder, data, codes, trials[1]) if trials else None
    # A contrastive content is learnt, and of use, whatever becomes of the transformation.
    vital = ContentCode(codes.content) if isinstance(coder.model, ContrastiveGVAE) else codes
    return Scores(
        # Data with domains has few classes, and a factor such as sex needs one dimension.
        collapsed=collapse(vital, FEWEST_CONTENT_DIMS if data.domains is None else 1),
        few_shot={shots: trials[shots].score for shots in trials},
        baselines=_baselines(data) if held_out else Baselines({}, {}, {}),
        leak=leak[1].score if leak else None,
        swap_error=swaps,
        effective_dims=effective_dims(codes),
        classes=len(data.class_sizes),
        images=len(data.images),
        by_view=by_view,
    )


# By the data's fingerprint, since the runs of a sweep share them.
_known_baselines: dict[str, Baselines] = {}


def _baselines(data: GroupedImages) -> Baselines:
    if data.fingerprint not in _known_baselines:
        images = np.asarray(data.images)
        pixels = few_shot(pixel_code(images), data.class_ids)
        histogram = {} if data.are_vectors else few_shot(histogram_code(images), data.class_ids)
        _known_baselines[data.fingerprint] = Baselines(
            chance={shots: trials.chance for shots, trials in pixels.items()},
            pixels={shots: trials.score for shots, trials in pixels.items()},
            histogram={shots: trials.score for shots, trials in histogram.items()},
        )
    return _known_baselines[data.fingerprint]

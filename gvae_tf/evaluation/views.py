"""Does the content code depend on the view? The paper's Figures 3 and 4."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.evaluation.coder import BATCH_SIZE, Coder
from gvae_tf.evaluation.few_shot import Trials
from gvae_tf.evaluation.health import by_spread
from gvae_tf.evaluation.measure import Measure
from gvae_tf.models import Codes
from gvae_tf.threads import in_threads

IMPACT_IMAGES, MOST_VIEWS = 512, 512
IMPACT_STDDEVS = 3
# Dimensions, where each drawing is costly and no single dimension has a meaning of its own.
MOST_COSTLY = 8
# Of two drawings each.
IMPACTS_AT_ONCE = BATCH_SIZE // 2


@dataclasses.dataclass(frozen=True)
class ViewAnalysis:
    """Lists run over `views`; tables over `dimensions` and then `views`.

    Attributes:
        success_by_probe: 1-shot percent over the probes in a view.
        success_by_gallery: the same over the probes whose class has its gallery image in a view.
            Either is None for a view that no trial met.
        dimensions: the effective content dimensions, widest first.
        precision: one over the posterior's variance, averaged over the images in a view.
        impact: the generative impact index, averaged likewise.
        peak_views: for each dimension, the view of its largest impact.
        impact_ratios: for each dimension, its largest impact over its smallest.
    """

    views: list[str]
    success_by_probe: list[float | None]
    success_by_gallery: list[float | None]
    dimensions: list[int]
    precision: list[list[float]]
    impact: list[list[float]]
    peak_views: list[str]
    impact_ratios: list[float]


def analyse_views(
    coder: Coder, data: GroupedImages, codes: Codes, one_shot: Trials
) -> ViewAnalysis | None:
    """None without views, with too many to plot, or without an effective dimension. Images whose
    view is the empty name are left out."""
    dimensions = by_spread(codes.content)[: MOST_COSTLY if coder.model.sees_pictures else None]
    if data.views is None or not len(dimensions) or len(names := in_order(data.views)) > MOST_VIEWS:
        return None
    in_view = [data.views == name for name in names]
    gallery_of_class = np.zeros((len(one_shot.gallery), len(data.class_sizes)), int)
    gallery_of_class[:, data.class_ids[one_shot.gallery[0, :, 0]]] = one_shot.gallery[..., 0]
    labelled = data.views != ""
    gallery_labelled = labelled[gallery_of_class][:, data.class_ids]

    precision = codes.content_stddev[:, dimensions] ** -2.0
    impact = _impact_by_view(coder, codes, dimensions, in_view)
    return ViewAnalysis(
        views=names,
        success_by_probe=[_success(one_shot, chosen & gallery_labelled) for chosen in in_view],
        success_by_gallery=[
            _success(one_shot, labelled & chosen[gallery_of_class][:, data.class_ids])
            for chosen in in_view
        ],
        dimensions=dimensions.tolist(),
        precision=np.array([precision[chosen].mean(axis=0) for chosen in in_view]).T.tolist(),
        impact=impact.tolist(),
        peak_views=[names[view] for view in impact.argmax(axis=1)],
        impact_ratios=(impact.max(axis=1) / np.maximum(impact.min(axis=1), 1e-12)).tolist(),
    )


def _impact_by_view(
    coder: Coder, codes: Codes, dimensions: NDArray[Any], in_view: list[NDArray[np.bool_]]
) -> NDArray[Any]:
    """`[dimensions, views]`, over a sample of each view's images."""
    random, most = np.random.RandomState(0), max(1, IMPACT_IMAGES // len(in_view))
    samples = [random.permutation(np.flatnonzero(chosen))[:most] for chosen in in_view]
    sampled, ends = np.concatenate(samples), np.cumsum(list(map(len, samples)))
    batches = np.split(sampled, range(IMPACTS_AT_ONCE, len(sampled), IMPACTS_AT_ONCE))

    def of_dimension(dimension: int) -> list[float]:
        indices = np.concatenate([impact_index(coder, codes, dimension, part) for part in batches])
        return [of_view.mean() for of_view in np.split(indices, ends[:-1])]

    return np.array(list(in_threads(of_dimension, dimensions)), float).reshape(-1, len(in_view))


def impact_index(coder: Coder, codes: Codes, dimension: int, images: NDArray[Any]) -> NDArray[Any]:
    """I_d = |f(y, z-) - f(y, z+)| / ((|f(y, z-)| + |f(y, z+)|) / 2) for each of `images`, where z-
    and z+ set `dimension` to its mean over all the codes minus and plus 3 s.d."""
    values = codes.content[:, dimension]
    content = np.stack([codes.content[images]] * 2)
    content[..., dimension] = values.mean() + IMPACT_STDDEVS * values.std() * np.array([[-1], [1]])
    drawn = coder.decoder_output(content, codes.transformation[images]).reshape(2, len(images), -1)
    return _lengths(drawn[0] - drawn[1]) / np.maximum(_lengths(drawn).mean(axis=0), 1e-12)


def _lengths(rows: NDArray[Any]) -> NDArray[Any]:
    """`np.linalg.norm` would copy them twice."""
    return np.sqrt(np.vecdot(rows, rows))


def _success(trials: Trials, chosen: NDArray[np.bool_]) -> float | None:
    probes = np.count_nonzero(trials.probed & chosen)
    return float(100 * np.count_nonzero(trials.correct & chosen) / probes) if probes else None


def in_order(views: NDArray[np.str_]) -> list[str]:
    """Angles rise; other names stay in the order in which the data first shows them."""
    names = [name for name in dict.fromkeys(views.tolist()) if name]
    return sorted(names, key=int) if all(n.removeprefix("-").isdecimal() for n in names) else names


BY_VIEW = Measure(
    "by_view",
    lambda scored: analyse_views(scored.coder, scored.data, scored.codes, scored.trials[1]),
    needs=lambda it: it.swaps and "content_stddev" in it.codes._fields and it.trials,
)

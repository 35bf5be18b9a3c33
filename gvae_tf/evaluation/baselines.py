"""Codes that need no training, to show what training was worth."""

import dataclasses
import math

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from sklearn.preprocessing import StandardScaler

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.evaluation.few_shot import Score, few_shot, scores_of
from gvae_tf.evaluation.measure import Measure, Scored
from gvae_tf.evaluation.swap_error import swap_baselines
from gvae_tf.threads import in_threads

PIXEL_CODE_SIDE = 32
UNTUNED_TRUNK = "untuned trunk"


@dataclasses.dataclass(frozen=True)
class Baselines:
    """By number of shots, on the same splits as the model. `swap_error` is by what stands in for
    the swap. `trunk` is the run's pretrained one before tuning, if it has any."""

    chance: dict[int, float]
    pixels: dict[int, Score]
    histogram: dict[int, Score]
    swap_error: dict[str, float] = dataclasses.field(default_factory=dict)
    trunk: dict[int, Score] = dataclasses.field(default_factory=dict)


def pixel_code(images: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The pixels, averaged down to at most 32 a side, less the mean picture. Vectors are
    standardised."""
    if images.ndim == 2:
        return StandardScaler().fit_transform(images)
    cell = math.ceil(max(images.shape[1:3]) / PIXEL_CODE_SIDE)
    parts = np.array_split(images, min(len(images), math.ceil(images.size / 2**21)))
    pooled = in_threads(lambda one: tf.nn.avg_pool2d(np.float32(one), cell, cell, "SAME"), parts)
    code = np.concatenate(list(pooled)).reshape(len(images), -1)
    code -= code.mean(axis=0)
    return code


def histogram_code(images: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The square roots of a histogram: 8 x 8 x 8 bins of colour, or 64 of grey."""
    channels = images.shape[-1]
    levels = 64 if channels == 1 else 8
    strides = levels ** np.arange(channels, dtype=np.int32)
    counts = [
        np.bincount(
            (image.reshape(-1, channels) // (256 // levels)) @ strides, None, levels**channels
        )
        for image in images
    ]
    return np.sqrt(counts, dtype=np.float32)


# By the data's fingerprint, since the runs of a sweep share them.
_known_baselines: dict[tuple[str, bool], Baselines] = {}


def _few_shot_baselines(data: GroupedImages, by_class: bool) -> Baselines:
    if (key := (data.fingerprint, by_class)) not in _known_baselines:
        images = np.asarray(data.images)
        pixels = few_shot(pixel_code(images), data.class_ids)
        histogram = {} if data.are_vectors else few_shot(histogram_code(images), data.class_ids)
        _known_baselines[key] = Baselines(
            chance={shots: trials.chance for shots, trials in pixels.items()},
            pixels=scores_of(pixels, by_class),
            histogram=scores_of(histogram, by_class),
        )
    return _known_baselines[key]


def _baselines(scored: Scored) -> Baselines:
    swaps = swap_baselines(scored.data, scored.training) if scored.swaps else {}
    data, by_class = scored.data, scored.by_class
    trials = few_shot(scored.untuned(data.images), data.class_ids) if scored.untuned else {}
    known = _few_shot_baselines(data, by_class)
    return dataclasses.replace(known, swap_error=swaps, trunk=scores_of(trials, by_class))


BASELINES = Measure("baselines", _baselines)

"""Scores the naming of new subjects and of known ones, and keeps pictures of the mistakes."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.recognition import SHOTS, Labelled, recognition
from gvae_tf.evaluation.reference import USUAL_POOLING, ReferenceCodes
from gvae_tf.pipeline.splits import Splits


def naming_scores(
    coder: Coder, splits: Splits, content: NDArray[Any], reference: ReferenceCodes | None
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Both by the field of `Scores`. `content` is of the scored images."""
    scores, pictures = {}, {}

    @functools.cache
    def pooling() -> float:
        # The scored classes choose nothing.
        may_choose = reference and reference.split != splits.split
        return reference.best_pooling(SHOTS) if reference and may_choose else USUAL_POOLING

    def add(key: str, probes: GroupedImages, gallery: GroupedImages, *codes: NDArray[Any]) -> None:
        assert gallery.class_names is not None
        asked = Labelled(codes[0], np.searchsorted(gallery.class_names, probes.labels()))
        known = Labelled(codes[1], gallery.class_ids) if codes[1:] else None
        scores[key], rows = recognition(asked, gallery.class_names, pooling(), known)
        if len(rows) and not probes.are_vectors:
            pictures[key] = np.stack([probes.images[rows[:, 0]], gallery.images[rows[:, 1]]], 1)

    scored = splits.scored
    if splits.split != "train" and not splits.dataset.factors and sum(scored.class_sizes > 1) > 1:
        add("recognition", scored, scored, content)
    if splits.known:
        both = splits.known.probes, splits.known.gallery
        add("known_subjects", *both, *(coder.encode(one.images).content for one in both))
    return scores, pictures

"""Tells, before any training, whether the data has a pose to learn."""

import math

import numpy as np
from scipy import ndimage

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.evaluation.coder import in_batches
from gvae_tf.evaluation.few_shot import directions
from gvae_tf.networks.scaling import resized

CLASSES, IMAGES, FEWEST_IMAGES = 250, 1500, 300
SIDE, SQUARE, NEIGHBOURS = 32, 4, 8
# Of two blurs, in pixels. Their difference keeps outlines, and drops the light and the texture.
FINE, COARSE = 0.5, 2.0
LEAST_SHARED = 0.375


def has_pose(data: GroupedImages) -> bool:
    """Too few pictures cannot show that there is none."""
    return not shared_pose(data) < LEAST_SHARED


def shared_pose(data: GroupedImages) -> float:
    """How far pictures depart from their class in the same ways as those of other classes do: a
    cosine, from about 0 to 1. NaN for too few pictures.

    Each departure finds its likes in other classes on half the squares of a chessboard, and is
    compared with their mean on the other half.
    """
    sample = data.excerpt(CLASSES, IMAGES)
    varies = sample.class_sizes[sample.class_ids] > 1
    if varies.sum() < FEWEST_IMAGES or (sample.class_sizes > 1).sum() < 2:
        return math.nan
    sample = sample.subset(varies)
    shape = SIDE, SIDE, data.image_shape[2]
    grey = in_batches(lambda some: resized(np.float32(some), shape), sample.images).mean(axis=3)
    fine, coarse = (ndimage.gaussian_filter(grey, blur, axes=(1, 2)) for blur in (FINE, COARSE))
    outlines = (fine - coarse).reshape(len(grey), -1)
    means = np.add.reduceat(outlines, sample.class_starts) / sample.class_sizes[:, None]
    departures = outlines - means[sample.class_ids]

    is_black = (np.indices((SIDE, SIDE)) // SQUARE).sum(axis=0).ravel() % 2 == 0
    found_by, compared = directions(departures[:, is_black]), directions(departures[:, ~is_black])
    likeness = found_by @ found_by.T
    likeness[sample.class_ids[:, None] == sample.class_ids] = -np.inf
    likes = np.argpartition(-likeness, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    return float(np.vecdot(directions(compared[likes].mean(axis=1)), compared).mean())

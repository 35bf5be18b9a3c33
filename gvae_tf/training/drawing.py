"""Fits the drawing stage to the budget and the machine, and says what it has chosen."""

import math
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from gvae_tf.config import Run
from gvae_tf.config.trunks import NONE, PERCEIVER
from gvae_tf.models.contrastive_gvae import LARGE_CLASS
from gvae_tf.networks.grids import ImageShape
from gvae_tf.networks.unet import USUAL_WIDTH
from gvae_tf.training.device import Device
from gvae_tf.training.trunk.speed import operations_a_second

# What a step counts as under --steps, so that such a run is the same on every machine.
OPERATIONS_A_STEP = 1e10
# A GPU is not timed, since so small a network reaches only a little of its peak.
GPU_OPERATIONS_A_SECOND = 1e13
# What the usual width suits at 64 pixels, and how the width grows with more.
USUAL_OPERATIONS, GROWTH = 7e13, 0.3
WIDTHS = range(64, 257, 32)
# By the number of subjects, of which one with few pictures counts as a part.
CHANGES = {25: 1.75, 120: 0.7, 400: 0.0}

NO_POSE = (
    "It cannot redraw this data: the pictures of one group do not differ in ways that other groups "
    "share, so there is no pose to learn. Its time goes to recognition. --has_pose trains the "
    "decoder all the same."
)


def operations(settings: Run, device: Device) -> float:
    """Of floating point, in the whole budget."""
    if settings.training.steps:
        return settings.training.steps * OPERATIONS_A_STEP
    speed = GPU_OPERATIONS_A_SECOND if device.is_gpu else operations_a_second("float32")
    return 60 * (settings.training.minutes or 0) * speed


def width_for(affordable: float, drawn_shape: ImageShape) -> int:
    """Of the unet decoder, given the operations that its stage has."""
    # A picture's cost grows about as its side does, since the finer grids are narrow.
    at_64 = affordable * 64 / math.sqrt(drawn_shape[0] * drawn_shape[1])
    wanted = USUAL_WIDTH * (at_64 / USUAL_OPERATIONS) ** GROWTH
    return min(WIDTHS, key=lambda width: abs(width - wanted))


def group_change_for(class_sizes: NDArray[np.int64]) -> float:
    """Few subjects would be learnt by heart. With many, a change only blurs what is drawn."""
    subjects = np.minimum(class_sizes / LARGE_CLASS, 1).sum()
    return round(float(np.interp(np.log(subjects), np.log([*CHANGES]), [*CHANGES.values()])), 2)


def drawing_note(settings: Run, planned: Collection[str]) -> str:
    if settings.training.has_pose is False:
        return NO_POSE
    if settings.pretrained.perceptual == NONE and "perceptual" in planned:
        return (
            f"Its decoder trains on the pixel loss alone, which blurs, because {PERCEIVER} could "
            "not be downloaded."
        )
    return ""

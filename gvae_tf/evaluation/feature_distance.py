"""How much a swap looks like the true picture, to a network that no loss has used."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.config.trunks import DEFAULT_TRUNK, PATCH
from gvae_tf.data.padding import picture_lines
from gvae_tf.evaluation.coder import class_tokens
from gvae_tf.evaluation.few_shot import directions
from gvae_tf.evaluation.measure import Measure, Scored
from gvae_tf.evaluation.swap_error import Swaps, draw_swaps, drawn_for, stand_ins
from gvae_tf.networks.hub import UnreachableError
from gvae_tf.networks.pretrained import load_trunk
from gvae_tf.networks.scaling import resized

SIDE = 112
# The first of the swap error's swaps. Each takes five passes through the network.
SWAPS = 300


@dataclasses.dataclass(frozen=True)
class FeatureDistance:
    """1 minus the cosine of two pictures' class tokens in untuned DINOv2-small: for the model's
    `swaps`, and for the `floors`, which are pictures that need no model."""

    swaps: float
    floors: dict[str, float]


def feature_distance(scored: Scored) -> FeatureDistance | None:
    """None if no two classes share a pose, or if the network cannot be downloaded."""
    if (every := draw_swaps(data := scored.data)) is None:
        return None
    try:
        judge = load_trunk(DEFAULT_TRUNK, (SIDE // PATCH, SIDE // PATCH))
    except UnreachableError:
        print(f"The feature distance needs {DEFAULT_TRUNK}, which could not be downloaded.")
        return None
    swaps = Swaps(*(indices[:SWAPS] for indices in every))
    pictures = {
        name: one(slice(None)) for name, one in stand_ins(data, scored.training, swaps).items()
    }
    drawn = drawn_for(scored.coder, data, scored.codes, swaps.contents, swaps.transformations)
    drawn = np.asarray(resized(np.float32(drawn), data.image_shape))
    sets = data.images[swaps.truths], drawn, *pictures.values()
    # Padding is alike in all of them, and would make them seem nearer than they are.
    shown = [*map(np.ix_, *picture_lines(sets[0]), strict=True)]
    cropped = (picture[part] for one in sets for picture, part in zip(one, shown, strict=True))
    enlarged = np.stack([*map(_enlarged, cropped)])
    tokens = class_tokens(judge, enlarged)
    truths, *others = np.split(directions(tokens), len(sets))
    ours, *floors = (float(1 - np.vecdot(truths, one).mean()) for one in others)
    return FeatureDistance(ours, dict(zip(pictures, floors, strict=True)))


def _enlarged(picture: NDArray[Any]) -> NDArray[np.uint8]:
    colours = np.broadcast_to(np.uint8(np.round(picture)), (*picture.shape[:2], 3))
    return np.asarray(Image.fromarray(colours).resize((SIDE, SIDE), Image.Resampling.BICUBIC))


FEATURE_DISTANCE = Measure(
    "feature_distance", feature_distance, needs=lambda scored: scored.swaps and scored.uses_hub
)

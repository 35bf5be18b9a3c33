"""What the decoder of a model draws that has no transformation code to swap."""

import dataclasses

import numpy as np

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.pictures import COLUMNS, Grid, moved_by_dimension
from gvae_tf.models import AnyCodes, NestedCodes


@dataclasses.dataclass(frozen=True)
class Redrawings:
    unseen: Grid
    training: Grid
    traversals: Grid
    prior_samples: Grid


def redraw(coder: Coder, data: GroupedImages) -> Grid:
    """Under each of some images, what its code draws; and for NestedVAE, the partner it expects."""
    images = data.sample(COLUMNS)
    codes = coder.encode(images)
    rows = [codes.content]
    if isinstance(codes, NestedCodes):
        rows = [codes.latent, coder.expected_partner(codes.content)]
    return Grid(coder.decode(np.stack(rows)), dict(enumerate(images)))


def draw_redrawings(
    coder: Coder, training: GroupedImages, unseen: GroupedImages, unseen_codes: AnyCodes
) -> Redrawings:
    means = unseen_codes.latent if isinstance(unseen_codes, NestedCodes) else unseen_codes.content
    return Redrawings(
        redraw(coder, unseen),
        redraw(coder, training),
        Grid(coder.decode(moved_by_dimension(means, int(unseen.class_sizes[0]) // 2))),
        Grid(coder.decode(np.random.RandomState(0).randn(4, COLUMNS, means.shape[1]))),
    )

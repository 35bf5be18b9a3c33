"""What the decoder draws: the paper's Figure 2, traversals and samples."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.health import by_spread
from gvae_tf.models import Codes

Images = NDArray[np.uint8]

MIXES = (-0.5, -0.25, 0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5)
TRAVERSAL_STDDEVS = (-2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0)
COLUMNS, ROWS = 9, 7


@dataclasses.dataclass(frozen=True)
class Grid:
    """Drawn `cells`, `[rows, columns, H, W, C]`, with the real images that they were made from:
    `top` by column, and `left` for each row."""

    cells: Images
    top: dict[int, Images] = dataclasses.field(default_factory=dict)
    left: Images | None = None


@dataclasses.dataclass(frozen=True)
class Pictures:
    unseen_swaps: Grid
    unseen_interpolations: Grid
    training_swaps: Grid
    training_interpolations: Grid
    content_traversals: Grid
    transformation_traversals: Grid
    prior_samples: Grid


def swaps(coder: Coder, contents: Images, transformations: Images) -> Grid:
    """f(g(row's image), h(column's image))."""
    rows = coder.encode(transformations).transformation[:, None]
    cells = coder.decode(coder.encode(contents).content, rows)
    return Grid(cells, dict(enumerate(contents)), transformations)


def interpolations(coder: Coder, first: Images, second: Images, transformations: Images) -> Grid:
    """f(g(row's image), (1 - a) h(first) + a h(second)) for a in `MIXES`."""
    start, end = coder.encode(np.stack([first, second])).content
    mixes = np.array(MIXES)[:, None]
    rows = coder.encode(transformations).transformation[:, None]
    cells = coder.decode((1 - mixes) * start + mixes * end, rows)
    return Grid(cells, {MIXES.index(0): first, MIXES.index(1): second}, transformations)


def moved_by_dimension(means: NDArray[Any], image: int) -> NDArray[Any]:
    """The code of `image` with its widest dimensions, one a row, set to `TRAVERSAL_STDDEVS`."""
    dimensions = by_spread(means)[:ROWS].tolist() or [0]
    varied = np.tile(means[image], (len(dimensions), len(TRAVERSAL_STDDEVS), 1))
    for row, dimension in zip(varied, dimensions, strict=True):
        values = means[:, dimension]
        row[:, dimension] = values.mean() + values.std() * np.array(TRAVERSAL_STDDEVS)
    return varied


def moved_by_principal_axis(means: NDArray[Any], image: int) -> NDArray[Any]:
    """For a code whose single dimensions mean nothing, since no KL term singles them out."""
    _, axes = np.linalg.eigh(np.atleast_2d(np.cov(means.T)))
    return moved_by_dimension(means @ axes, image) @ axes.T


def traversals(coder: Coder, codes: Codes, image: int, principal: bool) -> tuple[Grid, Grid]:
    """Of the content, along its `principal` axes or its dimensions, and of the transformation."""
    content, transformation = codes.content, codes.transformation
    moved = moved_by_principal_axis if principal else moved_by_dimension
    return (
        Grid(coder.decode(moved(content, image), transformation[image])),
        Grid(coder.decode(content[image], moved_by_dimension(transformation, image))),
    )


def prior_samples(coder: Coder, content_dims: int, transformation_dims: int) -> Grid:
    """One content from N(0, I) for each column, and one transformation for each row."""
    random = np.random.RandomState(0)
    content = random.randn(COLUMNS, content_dims)
    return Grid(coder.decode(content, random.randn(4, 1, transformation_dims)))


def draw_pictures(
    coder: Coder,
    training: GroupedImages,
    unseen: GroupedImages,
    unseen_codes: Codes,
    principal: bool = False,
) -> Pictures:
    """From images picked at random, the same ones for every model."""

    def figure_2(data: GroupedImages) -> tuple[Grid, Grid]:
        random = np.random.RandomState(0)
        classes = np.resize(random.permutation(len(data.class_sizes)), COLUMNS + ROWS)
        images = data.images[data.class_starts[classes] + random.randint(data.class_sizes[classes])]
        contents, transformations = images[:COLUMNS], images[COLUMNS:]
        return (
            swaps(coder, contents, transformations),
            interpolations(coder, contents[0], contents[1], transformations[:4]),
        )

    sizes = unseen_codes.content.shape[1], unseen_codes.transformation.shape[1]
    return Pictures(
        *figure_2(unseen),
        *figure_2(training),
        *traversals(coder, unseen_codes, int(unseen.class_sizes[0]) // 2, principal),
        prior_samples(coder, *sizes),
    )

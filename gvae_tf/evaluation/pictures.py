"""What the decoder draws: the paper's Figure 2, traversals and samples."""

import dataclasses
import io
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.resize import fit_all
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.health import by_spread
from gvae_tf.evaluation.poses import AMOUNTS, Poses
from gvae_tf.models import AnyCodes

Images = NDArray[np.uint8]

MIXES = (-0.5, -0.25, 0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5)
EXPLORED_AXES, EXPLORED_VIEWS, EXPLORED_SUBJECTS = 4, 24, 6
COLUMNS, ROWS = 9, 7
GAP, MARGIN_GAP, PAPER = 2, 10, 255
SMALLEST_CELL = 128


@dataclasses.dataclass(frozen=True)
class Grid:
    """Drawn `cells`, `[rows, columns, H, W, C]`, with the real images that they were made from:
    `top` by column, and `left` for each row."""

    cells: Images
    top: dict[int, Images] = dataclasses.field(default_factory=dict)
    left: Images | None = None

    def picture(self) -> Image.Image:
        """Small cells are enlarged, by a whole factor."""
        scale = max(1, SMALLEST_CELL // max(self.cells.shape[2:4]))
        return as_pillow(mosaic(self).repeat(scale, axis=0).repeat(scale, axis=1))

    def _repr_png_(self) -> bytes | None:
        """How a notebook shows it, unless its cells are vectors."""
        if self.cells.ndim < 5:
            return None
        self.picture().save(file := io.BytesIO(), "PNG")
        return file.getvalue()


def as_pillow(image: Images) -> Image.Image:
    return Image.fromarray(image[..., 0] if image.shape[-1] == 1 else image)


def swaps(coder: Coder, contents: Images, transformations: Images) -> Grid:
    """f(g(row's image), h(column's image))."""
    return posed(coder, contents, coder.transformations(transformations)[:, None], transformations)


def posed(coder: Coder, contents: Images, rows: NDArray[Any], left: Images | None = None) -> Grid:
    """`contents` has a picture for each column, or several. `rows` are transformations, `[rows,
    columns or 1, dims]`."""
    return Grid(coder.redrawer(contents)(rows), dict(enumerate(first_of_each(contents))), left)


def first_of_each(contents: Images) -> Images:
    return contents[:, 0] if contents.ndim == 5 else contents


def explorers(coder: Coder, contents: Images, poses: Poses) -> dict[str, Grid]:
    """For the first axes and for some views, a row of the `contents` in each setting."""
    own, draw = coder.transformations(contents), coder.redrawer(contents)
    axes = enumerate(poses.axes[:EXPLORED_AXES], start=1)
    rows = {f"axis_{number}": axis.moved(own, AMOUNTS) for number, axis in axes}
    if poses.views:
        rows["views"] = poses.of_views(explored_views(poses))[:, None]
    return {name: Grid(draw(codes)) for name, codes in rows.items()}


def explored_views(poses: Poses) -> list[str]:
    return [*poses.views][:: max(1, math.ceil(len(poses.views) / EXPLORED_VIEWS))]


def interpolations(coder: Coder, first: Images, second: Images, transformations: Images) -> Grid:
    """f(g(row's image), (1 - a) h(first) + a h(second)) for a in `MIXES`."""
    start, end = coder.encode(np.stack([first, second])).content
    mixes = np.array(MIXES)[:, None]
    rows = coder.transformations(transformations)[:, None]
    cells = coder.decode((1 - mixes) * start + mixes * end, rows)
    return Grid(cells, {MIXES.index(0): first, MIXES.index(1): second}, transformations)


def moved_by_dimension(means: NDArray[Any], image: int) -> NDArray[Any]:
    """The code of `image` with its widest dimensions, one a row, set to `AMOUNTS`."""
    dimensions = by_spread(means)[:ROWS].tolist() or [0]
    varied = np.tile(means[image], (len(dimensions), len(AMOUNTS), 1))
    for row, dimension in zip(varied, dimensions, strict=True):
        values = means[:, dimension]
        row[:, dimension] = values.mean() + values.std() * np.array(AMOUNTS)
    return varied


def moved_by_principal_axis(means: NDArray[Any], image: int) -> NDArray[Any]:
    """For a code whose single dimensions mean nothing, since no KL term singles them out."""
    _, axes = np.linalg.eigh(np.atleast_2d(np.cov(means.T)))
    return moved_by_dimension(means @ axes, image) @ axes.T


def traversal(coder: Coder, codes: AnyCodes, code: str, image: int) -> Grid:
    """Moves one `code` of one image, and keeps its others."""
    model = coder.model
    by_axis = model.PRINCIPAL_AXES and code == "content"
    moved = (moved_by_principal_axis if by_axis else moved_by_dimension)(
        getattr(codes, code), image
    )
    held = {name: getattr(codes, name)[image] for name in model.DECODES_FROM}
    return Grid(coder.decode(*(held | {code: moved}).values()))


def prior_samples(coder: Coder) -> Grid:
    """From N(0, I). Of several codes, the first goes by column and the others by row."""
    random, (first, *others) = np.random.RandomState(0), coder.model.decoder_specs
    columns = random.randn(1 if others else 4, COLUMNS, first.shape[1])
    return Grid(coder.decode(columns, *(random.randn(4, 1, one.shape[1]) for one in others)))


def redrawings(coder: Coder, images: Images) -> Grid:
    rows = [coder.decode(*codes) for codes in coder.model.redrawings(coder.encode(images))]
    return Grid(np.stack(rows), dict(enumerate(images)))


def draw_pictures(
    coder: Coder,
    training: GroupedImages,
    unseen: GroupedImages,
    unseen_codes: AnyCodes,
    poses: Poses | None = None,
) -> dict[str, Grid]:
    """Whichever the model can draw, from images picked at random, the same for every model."""
    model, grids = coder.model, {}
    if model.takes_vectors or not model.DECODES_FROM:
        return {}
    for name, data in {"unseen": unseen, "training": training}.items():
        if not model.swaps:
            grids[name] = redrawings(coder, data.sample(COLUMNS))
            continue
        random = np.random.RandomState(0)
        classes = np.resize(random.permutation(len(data.class_sizes)), COLUMNS + ROWS)
        images = data.images[data.class_starts[classes] + random.randint(data.class_sizes[classes])]
        contents, rows = images[:COLUMNS], images[COLUMNS:]
        grids[f"{name}_swaps"] = swaps(coder, contents, rows)
        grids[f"{name}_interpolations"] = interpolations(coder, contents[0], contents[1], rows[:4])
        if poses and data is unseen:
            grids |= explorers(coder, contents[:EXPLORED_SUBJECTS], poses)
    image = int(unseen.class_sizes[0]) // 2
    for code in model.DECODES_FROM:
        grids[f"{code}_traversals"] = traversal(coder, unseen_codes, code, image)
    if poses and poses.axes:
        own = unseen_codes.transformation[[image]]
        by_axis = np.stack([axis.moved(own, AMOUNTS)[:, 0] for axis in poses.axes[:ROWS]])
        grids["transformation_traversals"] = Grid(coder.redrawer(unseen.images[[image]])(by_axis))
    return grids | {"prior_samples": prior_samples(coder)}


def mosaic(grid: Grid) -> NDArray[np.uint8]:
    """The real images stand above and to the left, set apart from the drawn ones."""
    rows, columns, height, width, channels = grid.cells.shape
    top = height + MARGIN_GAP if grid.top else 0
    left = width + MARGIN_GAP if grid.left is not None else 0
    ys, xs = top + (height + GAP) * np.arange(rows), left + (width + GAP) * np.arange(columns)
    placed = [(ys[r], xs[c], grid.cells[r, c]) for r, c in np.ndindex(rows, columns)]
    placed += [(0, xs[column], image) for column, image in grid.top.items()]
    if grid.left is not None:
        placed += [(y, 0, image) for y, image in zip(ys, grid.left, strict=True)]
    canvas = np.full((ys[-1] + height, xs[-1] + width, channels), PAPER, np.uint8)
    for y, x, image in placed:
        # A model may draw at another size than it takes.
        fits = image.shape[:2] == (height, width)
        cell = image if fits else fit_all([image], (height, width, channels))[0]
        canvas[y : y + height, x : x + width] = cell
    return canvas

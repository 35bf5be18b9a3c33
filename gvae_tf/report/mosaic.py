"""Lays a grid of images out as one picture."""

import numpy as np
from numpy.typing import NDArray

from gvae_tf.evaluation.pictures import Grid

GAP, MARGIN_GAP, PAPER = 2, 10, 255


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
        canvas[y : y + height, x : x + width] = image
    return canvas

"""Lets networks that work on grids of cells take and draw images of any size."""

import math

import keras

# `(H, W, C)`, or `(D,)` for vectors.
ImageShape = tuple[int, ...]


def grid_size(image_shape: ImageShape, cell: int) -> tuple[int, int]:
    """Rows and columns of the smallest grid of `cell` x `cell` pixels that covers the image."""
    return math.ceil(image_shape[0] / cell), math.ceil(image_shape[1] / cell)


def crop_to(images: keras.KerasTensor, image_shape: ImageShape) -> keras.KerasTensor:
    rows, columns = images.shape[1] - image_shape[0], images.shape[2] - image_shape[1]
    if rows == columns == 0:
        return images
    return keras.layers.Cropping2D(((0, rows), (0, columns)))(images)


def pad_to_grid(images: keras.KerasTensor, cell: int) -> keras.KerasTensor:
    rows, columns = -images.shape[1] % cell, -images.shape[2] % cell
    if rows == columns == 0:
        return images
    return keras.layers.ZeroPadding2D(((0, rows), (0, columns)))(images)

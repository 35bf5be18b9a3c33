"""Finds the copies of a picture, also those that were encoded again or resized."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.padding import picture_lines
from gvae_tf.data.stored_images import Images
from gvae_tf.threads import in_threads

# Runs store these, so a change to them needs a migration.
Sketches = NDArray[np.float16]

# The lowest frequencies to a side, which encoding and resizing leave nearly as they were.
LUMA_WAVES, CHROMA_WAVES = 8, 3
# Two pictures are copies if these differ by less than this share of their contrast. Encoding harms
# pictures with sides below FULL_SIDE more, and their colours above all.
TOLERANCE, FULL_SIDE = 0.04, 64
# In grey levels, for pictures of one colour.
LEAST_TOLERANCE = 0.1
VALUES_AT_ONCE, ROWS_AT_ONCE = 2**21, 512
_LUMA = np.array([0.299, 0.587, 0.114])
# The luma, and red and blue less the luma.
_COLOURS = np.stack([_LUMA, *(np.eye(3)[::2] - _LUMA)], dtype=np.float32)


def sketch(images: Images) -> Sketches:
    """A short row for each example. Its first value is how far from the rest a copy's may lie."""
    step = max(1, VALUES_AT_ONCE // images[0].size)
    of_batch = _of_vectors if images.ndim == 2 else _of_pictures
    parts = in_threads(lambda at: of_batch(images[at : at + step]), range(0, len(images), step))
    return np.concatenate([part.astype(np.float16) for part in parts])


def has_copy_in(sketches: Sketches, others: Sketches) -> NDArray[np.bool_]:
    """Only pictures of about the same brightness are compared, which is a sketch's second value."""
    found, by_brightness = np.zeros(len(sketches), bool), np.argsort(sketches[:, 1])
    order = np.argsort(others[:, 1])
    brightness = others[order, 1].astype(np.float64)
    for block in np.split(by_brightness, range(ROWS_AT_ONCE, len(sketches), ROWS_AT_ONCE)):
        reach, own = sketches[block, :2].T.astype(np.float64)
        near = order[slice(*np.searchsorted(brightness, [min(own - reach), max(own + reach)]))]
        rows, step = _as_rows(sketches[block]), max(1, VALUES_AT_ONCE // ROWS_AT_ONCE)
        for start in range(0, len(near), step):
            found[block] |= _alike(rows, others[near[start : start + step]]).any(axis=1)
    return found


def is_first_copy(sketches: Sketches) -> NDArray[np.bool_]:
    """False for the copies of an earlier example that is kept. So a slow film keeps a frame
    whenever it has changed enough."""
    kept, rows = np.ones(len(sketches), bool), _as_rows(sketches)
    step = max(1, VALUES_AT_ONCE // len(sketches))
    for start in range(0, len(sketches), step):
        alike = _alike(rows[: start + step], sketches[start : start + step]).T
        for index, copies in enumerate(alike, start):
            kept[index] = not (copies[:index] & kept[:index]).any()
    return kept


def _as_rows(sketches: Sketches) -> NDArray[np.float64]:
    values = sketches.astype(np.float64)
    reach, points = values[:, :1], values[:, 1:]
    return np.hstack([-2 * points, np.ones_like(reach), _squares(points) - reach**2])


def _alike(rows: NDArray[np.float64], others: Sketches) -> NDArray[np.bool_]:
    """One product gives each pair's squared distance less the squared reach."""
    points = others[:, 1:].astype(np.float64)
    return rows @ np.hstack([points, _squares(points), np.ones((len(points), 1))]).T < 0


def _squares(points: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.vecdot(points, points)[:, None]


def _of_vectors(vectors: NDArray[Any]) -> NDArray[Any]:
    """Only equal vectors are copies."""
    digests = [hashlib.sha256(vector.tobytes()).digest()[:16] for vector in vectors + 0.0]
    return np.array([[LEAST_TOLERANCE, *digest] for digest in digests])


def _of_pictures(images: NDArray[np.uint8]) -> NDArray[Any]:
    count, height, width, channels = images.shape
    down, across = map(_waves, picture_lines(images))
    partial = down @ images.reshape(count, height, -1).astype(np.float32)
    spectra = across[:, None] @ partial.reshape(count, LUMA_WAVES, width, channels)
    spectra = np.broadcast_to(spectra, (*spectra.shape[:3], 3)) @ _COLOURS.T
    size = min(1, max(height, width) / FULL_SIDE)
    luma = spectra[..., 0].reshape(count, -1)
    chroma = spectra[:, :CHROMA_WAVES, :CHROMA_WAVES, 1:].reshape(count, -1) * size / 2
    reach = np.linalg.norm(luma[:, 1:], axis=1, keepdims=True) * TOLERANCE / size**0.5
    return np.hstack([np.maximum(reach, LEAST_TOLERANCE), luma, chroma])


def _waves(inside: NDArray[np.bool_]) -> NDArray[np.float32]:
    """`[N, LUMA_WAVES, lines]`: cosines over the lines `inside`, which give grey levels."""
    # The lines are consecutive, so their start and their number tell them apart.
    keys = inside.argmax(axis=1) * inside.shape[1] + inside.sum(axis=1)
    _, firsts, span_of_image = np.unique(keys, return_index=True, return_inverse=True)
    spans = inside[firsts]
    lines = spans.sum(axis=1)[:, None, None]
    places, frequencies = spans.cumsum(axis=1)[:, None] - 0.5, np.arange(LUMA_WAVES)[:, None]
    waves = np.cos(np.pi * frequencies * places / lines) * np.where(frequencies, 2**0.5, 1) / lines
    return (waves * spans[:, None] * (frequencies < lines)).astype(np.float32)[span_of_image]

"""Crops a face by Idiap's landmarks."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.errors import UserError

# By the number of points in a file: which are the eyes, and which the mouth.
EYES_AND_MOUTH = {16: ([0, 1], [9, 10]), 8: ([0, 1], [5, 6]), 6: ([0], [3, 4])}
INCOMPLETE = 2
# Of the crop, in heights from the eyes to the mouth: the one length that turning leaves alone.
CROP_SIDE = 3.6


class Face(NamedTuple):
    eyes: NDArray[np.float64]
    mouth: NDArray[np.float64]


def read_face(path: Path) -> Face | None:
    """None for an incomplete file, which has the eyes alone."""
    try:
        count, *values = map(float, path.read_text(encoding="utf-8-sig").split())
        points = np.reshape(values, (int(count), 2))
        if count == INCOMPLETE:
            return None
        face = Face(*(points[part].mean(axis=0) for part in EYES_AND_MOUTH[int(count)]))
        if not 1 <= abs(face.mouth[1] - face.eyes[1]) <= 1000:
            raise ValueError("no face has these points")
    except (ValueError, KeyError, OverflowError) as error:
        raise UserError(
            f"{path} is not a landmark file: it needs a count of 16, 8, 6 or 2, "
            "then that many lines of 'x y'."
        ) from error
    return face


def crop_face(picture: Image.Image, face: Face) -> NDArray[np.uint8]:
    """A square about the face, turned over if the camera hung upside down."""
    drop = face.mouth[1] - face.eyes[1]
    side = round(CROP_SIDE * abs(drop))
    left, top = np.round(0.75 * face.eyes + 0.25 * face.mouth - side / 2).astype(int).tolist()
    crop = np.asarray(picture.crop((left, top, left + side, top + side)))
    return crop if drop > 0 else crop[::-1, ::-1]

"""CMU Multi-PIE, which its licence keeps from being downloaded here."""

import collections
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass, split_by_rank
from gvae_tf.data.built_in.source import Source, by_name
from gvae_tf.data.own.picture_file import picture_in_mode
from gvae_tf.errors import UserError

# By the number of points in a file: which are the eyes, and which the mouth.
EYES_AND_MOUTH = {16: ([0, 1], [9, 10]), 8: ([0, 1], [5, 6]), 6: ([0], [3, 4])}
INCOMPLETE = 2
# Of the crop, in heights from the eyes to the mouth: the one length that turning leaves alone.
CROP_SIDE = 3.6
SHOT = r"(?P<shot>(?P<subject>\d{3})_(?P<session>0[1-4])_(?P<recording>0[1-3])_(?P<camera>\d{3}))"
LIGHT = "09"
PICTURE = rf"{SHOT}_{LIGHT}\.png"
LANDMARKS = rf"{SHOT}_(?P<light>\d\d)\.pos"
LANDMARK_ADVICE = "Idiap's Multi-PIE annotations (.pos files)"

# From -90 to 90 degrees. The two cameras that look down have no place in this row, and no view.
CAMERAS = "110 120 090 080 130 140 051 050 041 190 200 010 240".split()  # noqa: SIM905
YAWS = {camera: str(15 * place - 90) for place, camera in enumerate(CAMERAS)}
EXPRESSIONS = {
    "01": {"02": "smile"},
    "02": {"02": "surprise", "03": "squint"},
    "03": {"02": "smile", "03": "disgust"},
    "04": {"03": "scream"},
}

Face = NDArray[np.float64]  # The middle of the eyes, and that of the mouth.
Shot = tuple[Path, Face, str, str]  # With its camera and expression.


def read_face(path: Path) -> Face | None:
    """None for an incomplete file, which has the eyes alone."""
    try:
        count, *values = map(float, path.read_text(encoding="utf-8-sig").split())
        points = np.reshape(values, (int(count), 2))
        if count == INCOMPLETE:
            return None
        face = np.array([points[part].mean(axis=0) for part in EYES_AND_MOUTH[int(count)]])
        if not 1 <= np.ptp(face[:, 1]) <= 1000:
            raise ValueError("no face has these points")
    except (ValueError, KeyError, OverflowError) as error:
        raise UserError(
            f"{path} is not a landmark file: it needs a count of 16, 8, 6 or 2, "
            "then that many lines of 'x y'."
        ) from error
    return face


def crop_face(path: Path, face: Face) -> NDArray[np.uint8]:
    """A square about the face, turned over if the camera hung upside down."""
    eyes, mouth = face
    drop = mouth[1] - eyes[1]
    side = round(CROP_SIDE * abs(drop))
    left, top = np.round(0.75 * eyes + 0.25 * mouth - side / 2).astype(int).tolist()
    picture = Image.fromarray(picture_in_mode(path, "RGB"))
    crop = np.asarray(picture.crop((left, top, left + side, top + side)))
    return crop if drop > 0 else crop[::-1, ::-1]


class MultiPie(GroupedBuilder):
    """A class is a subject in one session: 15 cameras and up to 3 expressions under light 9."""

    name = "multipie"
    SOURCE = Source(
        files=rf"\d{{3}}(_\d\d){{2}}_\d{{3}}_({LIGHT}\.png|\d\d\.pos)",
        archives="multi-?pie",
        advice=f"Multi-PIE under its licence from CMU, with {LANDMARK_ADVICE}",
    )

    def _plan(self, files: list[Path]) -> Iterator[PlannedClass]:
        # A shot's lights flash within a second, so any light's landmarks serve; ours come last.
        marked = sorted(by_name(files, LANDMARKS), key=lambda found: found[0]["light"] == LIGHT)
        landmarks = {name["shot"]: path for name, path in marked}
        if not landmarks:
            raise UserError(f"No landmarks are under --data_dir: put {LANDMARK_ADVICE} there.")
        pictures = by_name(files, PICTURE)
        classes: dict[tuple[str, str], list[Shot]] = collections.defaultdict(list)
        for name, path in pictures:
            face = read_face(landmarks[name["shot"]]) if name["shot"] in landmarks else None
            if face is not None:
                expression = EXPRESSIONS[name["session"]].get(name["recording"], "neutral")
                shot = path, face, name["camera"], expression
                classes[name["subject"], name["session"]].append(shot)
        self._note_missing(sum(map(len, classes.values())), len(pictures), "pictures' landmarks")
        splits = split_by_rank((name["subject"] for name, _ in pictures), test_share=69 / 337)
        self._note_missing(len(splits), 337, "subjects of Multi-PIE")
        for (subject, session), shots in classes.items():
            yield PlannedClass(f"{subject}_{session}", splits[subject], self._read, shots)

    def _read(self, shots: list[Shot]) -> Members:
        return Members(
            [crop_face(path, face) for path, face, _, _ in shots],
            views=[YAWS.get(camera, "") for _, _, camera, _ in shots],
            poses=[f"{camera} {expression}" for _, _, camera, expression in shots],
        )

"""The similarity below which an image is of nobody in a gallery."""

import dataclasses
import zipfile
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from gvae_tf.errors import UserError
from gvae_tf.evaluation.few_shot import directions, draw_galleries
from gvae_tf.files import replacing

GALLERIES = 10
CANDIDATES = np.linspace(-1, 1, 4001)


@dataclasses.dataclass(frozen=True)
class ReferenceCodes:
    """Content codes of the classes of a `split`, made by the model of the name `model`."""

    content: NDArray[Any]
    class_ids: NDArray[Any]
    split: str
    model: str

    def save(self, path: Path) -> None:
        with replacing(path) as partial:
            np.savez(partial, **vars(self))

    @classmethod
    def load(cls, path: Path, model: str) -> Self:
        remedy = f"run launch.evaluate on {path.parent}, or give a --threshold"
        try:
            with np.load(path) as stored:
                codes = cls(*(stored[field.name][()] for field in dataclasses.fields(cls)))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise UserError(f"{path} is missing or damaged: {remedy}.") from error
        if codes.model != model:
            raise UserError(f"{path} is of an earlier checkpoint: {remedy}.")
        return codes

    def threshold(self, names: int, shots: int) -> float:
        """For a gallery of so many `names` with `shots` images each: the threshold at which the
        share of known images that pass, plus the share of strangers that fail, is largest.

        A stranger must fail against every name, which is taken as `names` independent tries.
        """
        sizes = np.sort(np.bincount(self.class_ids))
        if len(sizes) < 2 or sizes[-2] < 2:
            raise UserError("The run has too few classes to fit a threshold: give a --threshold.")
        shots = max(1, min(shots, int(np.median(sizes[sizes > 1])) - 1, sizes[-2] - 1))
        unit, own, other = directions(self.content), [], []
        for gallery in draw_galleries(self.class_ids, shots, GALLERIES):
            probes = np.setdiff1d(np.arange(len(unit)), gallery)
            best = (unit[gallery] @ unit[probes].T).max(axis=1)
            same = self.class_ids[gallery[:, :1]] == self.class_ids[probes]
            own.append(best[same])
            other.append(best[~same])
        gain = _share_below(other) ** names - _share_below(own)
        # Few classes make the gain jagged: smooth it as a density of so many images would be.
        width = np.concatenate(own).std() * len(unit) ** -0.2 / (CANDIDATES[1] - CANDIDATES[0])
        gain = gaussian_filter1d(gain, max(width, 1)).round(6)
        # The middle of the best, which is a wide gap if the classes are well apart.
        return float(np.median(CANDIDATES[gain == gain.max()]))


def _share_below(scores: list[NDArray[Any]]) -> NDArray[Any]:
    ordered = np.sort(np.concatenate(scores))
    return np.searchsorted(ordered, CANDIDATES) / len(ordered)

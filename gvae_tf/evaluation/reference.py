"""The codes that a run keeps, by which a gallery's rules are chosen."""

import dataclasses
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gvae_tf.errors import UserError
from gvae_tf.evaluation.recognition import Attempts, Labelled, class_weights
from gvae_tf.files import DAMAGED_ARCHIVE, replacing

# The share of strangers' pictures that may get a name.
FALSE_ACCEPTS = 0.05
# How much a name's mean counts, against its nearest picture. At 1 no picture would be the nearest.
POOLINGS, USUAL_POOLING = (0.0, 0.5, 0.9), 0.5


@dataclasses.dataclass(frozen=True)
class ReferenceCodes:
    """Content codes of the classes of a `split`, made by the model of the name `model`."""

    content: NDArray[Any]
    class_ids: NDArray[Any]
    split: str
    model: str
    class_names: NDArray[np.str_] = dataclasses.field(default_factory=lambda: np.array([], str))

    def save(self, path: Path) -> None:
        with replacing(path) as partial:
            np.savez(partial, **vars(self))

    @classmethod
    def load(cls, path: Path, model: str) -> Self:
        remedy = f"run launch.evaluate on {path.parent}, or give a --threshold"
        try:
            with path.open("rb") as file, np.load(file) as stored:
                codes = cls(**{name: stored[name][()] for name in stored})
        except (*DAMAGED_ARCHIVE, TypeError) as error:
            raise UserError(f"{path} is missing or damaged: {remedy}.") from error
        if codes.model != model:
            raise UserError(f"{path} is of an earlier checkpoint: {remedy}.")
        return codes

    @property
    def are_unseen(self) -> bool:
        return self.split != "train"

    def best_pooling(self, shots: int) -> float:
        """For names of so many pictures: the one that names these classes best, with strangers and
        without. Trained classes are too easy to tell."""
        sizes = np.bincount(self.class_ids)
        if not self.are_unseen or min(shots, int(sizes.max()) - 1, len(sizes)) < 2:
            return USUAL_POOLING

        def merit(pooling: float) -> float:
            attempts = Attempts.among(Labelled(self.content, self.class_ids), shots, pooling)
            weights = class_weights(attempts.class_id)
            top_1 = float(np.average(attempts.right, weights=weights))
            return top_1 + attempts.right_at(FALSE_ACCEPTS)(weights)

        return max(POOLINGS, key=merit)

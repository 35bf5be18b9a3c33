"""Names new images from a few known ones."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.own.names import counted, numbered
from gvae_tf.errors import UserError
from gvae_tf.evaluation.reference import FALSE_ACCEPTS, POOLINGS, USUAL_POOLING, ReferenceCodes
from gvae_tf.evaluation.search import NameIndex
from gvae_tf.evaluation.threshold import Enrolled, fit_threshold, usual_shots
from gvae_tf.serving.identifying import GalleryFacts, ServedGallery
from gvae_tf.use.embedding import Embedding
from gvae_tf.use.known import Known

FEW_STAND_INS, MOST_CANDIDATES = 8, 100
ORIGINS = {
    "validation": "the run's validation classes",
    "test": "the run's test classes",
    "train": "classes that the run trained on, so it is rough",
}


class Candidate(NamedTuple):
    """`match` is the path of that name's most similar picture."""

    name: str
    score: float
    match: str


@dataclasses.dataclass(frozen=True)
class Answer:
    """`nearest` is the name of the highest `score`, and `match` its most similar picture. `name` is
    that name, or None if the score is below the threshold. It is the first of the `candidates`."""

    path: str
    name: str | None
    score: float
    nearest: str
    match: str
    candidates: tuple[Candidate, ...]


@dataclasses.dataclass(frozen=True)
class Rules:
    """What the user asks of a gallery. What is None is fitted."""

    threshold: float | None = None
    false_accepts: float | None = None
    pooling: float | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None and self.false_accepts is not None:
            raise UserError("false_accepts sets the threshold: give only one of the two.")
        if not -1 <= (self.threshold or 0) <= 1:
            raise UserError(f"A threshold is a cosine from -1 to 1, not {self.threshold}.")
        if self.false_accepts is not None and not 0 < self.false_accepts <= 0.5:
            raise UserError(f"false_accepts is above 0 and at most 0.5, not {self.false_accepts}.")
        if not 0 <= (self.pooling or 0) <= max(POOLINGS):
            raise UserError(f"pooling is from 0 to {max(POOLINGS)}, not {self.pooling}.")


@dataclasses.dataclass(frozen=True)
class Gallery:
    """Attributes:
    model: the name of the weights whose codes it takes.
    names: each once.
    paths: of its pictures.
    false_accepts: the share of strangers' pictures that the threshold is to let through.
    fitted_on: the split whose classes set the threshold; None if it was given.
    lost: the share of known subjects' pictures that it expects to miss; None if it cannot tell.
    notes: on files that were passed over, and on a threshold that has little to go by.
    """

    model: str
    names: list[str]
    paths: list[str]
    index: NameIndex
    threshold: float
    false_accepts: float | None = None
    fitted_on: str | None = None
    lost: float | None = None
    notes: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def of(
        cls,
        known: Known,
        rules: Rules,
        reference: ReferenceCodes | None,
        trained: Callable[[list[str]], NDArray[np.bool_] | None],
        notes: list[str],
    ) -> Self:
        """It needs a `reference` unless the threshold is given. `trained` says of names whether the
        model trained on them."""
        names, name_ids = numbered(known.names)
        if (pooling := rules.pooling) is None:
            pooling = reference.best_pooling(usual_shots(name_ids)) if reference else USUAL_POOLING
        index = NameIndex(known.content, name_ids, pooling)
        if rules.threshold is not None:
            return cls(known.model, names, known.paths, index, rules.threshold, notes=notes)
        assert reference
        share = rules.false_accepts or FALSE_ACCEPTS
        enrolled = Enrolled(known.content, names, index, trained(names))
        score, stand_ins, lost = fit_threshold(reference, enrolled, share)
        if stand_ins < FEW_STAND_INS:
            strict = (
                f"With only {counted(stand_ins, 'subject')} to stand in for strangers, the "
                "threshold is strict. If there are no strangers, --threshold=-1 names all."
            )
            notes = [*notes, strict]
        return cls(
            known.model, names, known.paths, index, score, share, reference.split, lost, notes
        )

    def identify(self, queries: Embedding, top: int = 1) -> list[Answer]:
        """With the best `top` names as each answer's candidates."""
        if not isinstance(queries, Embedding):
            raise UserError(
                f"Expected codes, but received a {type(queries).__name__}: "
                "give identify the result of the model's embed."
            )
        if queries.model != self.model:
            raise UserError(
                "These codes are of another model than the gallery's: embed both with one."
            )
        if not 1 <= top <= MOST_CANDIDATES:
            raise UserError(f"top is from 1 to {MOST_CANDIDATES}, not {top}.")
        found = self.index.best_names(queries.content, min(top, len(self.names)))
        return [*map(self._answer, queries.paths, *found, strict=True)]

    def _answer(self, path: str, scores: NDArray[Any], rows: NDArray[Any]) -> Answer:
        best, *_ = candidates = tuple(
            Candidate(self.names[self.index.name_ids[row]], float(score), self.paths[row])
            for score, row in zip(scores.clip(-1, 1), rows, strict=True)
        )
        name = best.name if best.score >= self.threshold else None
        return Answer(path, name, best.score, best.name, best.match, candidates)

    def served(self) -> ServedGallery:
        sizes, rules = (len(self.names), len(self.paths)), (self.threshold, self.index.pooling)
        facts = GalleryFacts(*sizes, *rules, self.false_accepts, self.lost)
        return ServedGallery(self.index, self.names, facts)

    def describe(self) -> str:
        """Its threshold, and what to expect of that."""
        words = f"The threshold is {self.threshold:.3f}"
        if self.fitted_on is None or self.false_accepts is None:
            return f"{words}, as given."
        words += (
            f", to name {100 * self.false_accepts:g} % of strangers' pictures. It is fitted on "
            f"this gallery and {ORIGINS[self.fitted_on]}."
        )
        if self.lost is None:
            return (
                f"{words} Without subjects that are new to the model, it cannot tell what it loses."
            )
        lost = f"{100 * self.lost:.0f} % of known subjects' pictures"
        return f"{words} Expect {lost} to miss their name."

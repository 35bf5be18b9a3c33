"""How far a run has come."""

import dataclasses
import itertools
from typing import NamedTuple

from gvae_tf.evaluation.few_shot import Score
from gvae_tf.evaluation.health import EffectiveDims


class Mark(NamedTuple):
    step: int
    seconds: float


@dataclasses.dataclass(frozen=True)
class Point:
    """`terms` are the loss and its terms, averaged over the steps since the point before."""

    step: int
    seconds: float
    terms: dict[str, float]
    effective_dims: EffectiveDims


@dataclasses.dataclass(frozen=True)
class Validation:
    step: int
    one_shot: Score


@dataclasses.dataclass(frozen=True)
class Pick:
    """The `sources` that a head reads. `scores` has the 1-shot on validation classes of each
    choice, by its sources with commas; it is empty where there were no such classes."""

    sources: list[str]
    scores: dict[str, float]


@dataclasses.dataclass
class History:
    """Attributes:
    kept_step: that of the best weights, or None if the run's model is the latest.
    ready_at: the seconds at which the present stage had its data, such as cached features.
    """

    step: int = 0
    seconds: float = 0.0
    points: list[Point] = dataclasses.field(default_factory=list)
    validations: list[Validation] = dataclasses.field(default_factory=list)
    kept_step: int | None = None
    stage_ends: list[Mark] = dataclasses.field(default_factory=list)
    ready_at: float = 0.0
    picks: list[Pick] = dataclasses.field(default_factory=list)

    @property
    def mark(self) -> Mark:
        return Mark(self.step, self.seconds)

    @property
    def stage(self) -> int:
        return len(self.stage_ends)

    @property
    def stage_start(self) -> Mark:
        step, seconds = self.stage_ends[-1] if self.stage_ends else Mark(0, 0.0)
        return Mark(step, max(seconds, self.ready_at))

    @property
    def stage_steps(self) -> list[int]:
        ends = [0, *(end.step for end in self.stage_ends), self.step]
        return [end - start for start, end in itertools.pairwise(ends)]

    @property
    def model_step(self) -> int:
        """Of the weights that the run's model holds."""
        return self.kept_step or self.step

    def add_validation(self, one_shot: Score) -> bool:
        """Keeps this step, and says so, if it is the stage's best.

        A score within one s.d. of the highest is no worse, and the later model draws better.
        """
        self.validations.append(Validation(self.step, one_shot))
        scores = (look.one_shot for look in self.validations if look.step > self.stage_start.step)
        highest = max(scores, key=lambda score: score.mean)
        if one_shot.mean >= highest.mean - highest.std:
            self.kept_step = self.step
        return self.kept_step == self.step

"""How far a run has come."""

import dataclasses

from gvae_tf.evaluation.few_shot import Score
from gvae_tf.evaluation.health import EffectiveDims


@dataclasses.dataclass(frozen=True)
class Point:
    """`terms` are the model's `TERMS`, averaged over the steps since the point before."""

    step: int
    seconds: float
    terms: dict[str, float]
    effective_dims: EffectiveDims


@dataclasses.dataclass(frozen=True)
class Validation:
    step: int
    one_shot: Score


@dataclasses.dataclass
class History:
    """`kept_step` is that of the best weights, or None if the run's model is the latest."""

    step: int = 0
    seconds: float = 0.0
    points: list[Point] = dataclasses.field(default_factory=list)
    validations: list[Validation] = dataclasses.field(default_factory=list)
    kept_step: int | None = None

    @property
    def model_step(self) -> int:
        """Of the weights that the run's model holds."""
        return self.kept_step or self.step

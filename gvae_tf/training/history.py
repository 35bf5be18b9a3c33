"""How far a run has come."""

import dataclasses

from gvae_tf.evaluation.health import EffectiveDims


@dataclasses.dataclass(frozen=True)
class Point:
    """`terms` are the model's `TERMS`, averaged over the steps since the point before."""

    step: int
    seconds: float
    terms: dict[str, float]
    effective_dims: EffectiveDims


@dataclasses.dataclass
class History:
    step: int = 0
    seconds: float = 0.0
    points: list[Point] = dataclasses.field(default_factory=list)

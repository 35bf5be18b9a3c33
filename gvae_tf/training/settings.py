"""Everything that decides a run."""

import dataclasses
from typing import Any

# What may differ when a run is continued. The data is held by its fingerprint, not by its place.
FREE_TO_CHANGE = ("steps", "minutes", "checkpoint_steps", "data_dir")


@dataclasses.dataclass(frozen=True)
class Settings:
    """Each field is the flag of the same name. One of `steps` and `minutes` is None."""

    dataset: str
    data_dir: str | None
    eval_split: str
    model: str
    networks: str
    content_dims: int
    transformation_dims: int
    reconstruction_weight: float
    content_kl_weight: float
    transformation_kl_weight: float
    group_size: int
    batch_size: int
    learning_rate: float
    adam_beta_2: float
    schedule: str
    steps: int | None
    minutes: float | None
    checkpoint_steps: int
    seed: int
    init_from: str | None

    @property
    def name(self) -> str:
        """Of the run's directory, unless the user gives one."""
        return f"{self.dataset}-{self.model}-{self.seed}"

    @property
    def images_a_step(self) -> int:
        return self.batch_size * self.group_size

    def conflicts(self, other: "Settings") -> dict[str, Any]:
        """This run's value of each setting that keeps `other` from continuing it."""
        return {
            name: value
            for name, value in dataclasses.asdict(self).items()
            if name not in FREE_TO_CHANGE and value != getattr(other, name)
        }

"""Everything that decides a run."""

import dataclasses
from typing import Any

from gvae_tf import data
from gvae_tf.errors import UserError
from gvae_tf.models import MODELS

DEVICE_OPTIONS = ("replicas", "compiler", "precision", "steps_a_call")
# What may differ when a run is continued. The data is held by its fingerprint, however it is found.
FREE_TO_CHANGE = (
    "steps",
    "minutes",
    "checkpoint_steps",
    "data_dir",
    "group_depth",
    *DEVICE_OPTIONS,
)


@dataclasses.dataclass(frozen=True)
class Settings:
    """Each field is the flag of the same name. One of `steps` and `minutes` is None, and so are the
    options of other models and data sets than the run's."""

    dataset: str
    data_dir: str | None
    eval_split: str
    model: str
    networks: str
    content_dims: int
    transformation_dims: int | None
    reconstruction_weight: float | None
    content_kl_weight: float | None
    transformation_kl_weight: float | None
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
    # A run.json may lack these.
    grouping: str = "within_class"
    lookalikes: int = 1
    window: int | None = None
    keep: str = "last"
    refit: bool = False
    training_classes: int | None = None
    optimizer: str = "adam"
    weight_decay: float = 0.0
    latent_dims: int | None = None
    outer_weight: float | None = None
    nested_weight: float | None = None
    latent_kl_weight: float | None = None
    nested_training: str | None = None
    covariance_weight: float | None = None
    mmd_weight: float | None = None
    contrast_weight: float | None = None
    altered_contrast_weight: float | None = None
    class_spread_weight: float | None = None
    leak_weight: float | None = None
    temperature: float | None = None
    splice_share: float | None = None
    left_out_angle: int | None = None
    white_percent: int | None = None
    faces_per_sex: int | None = None
    image_size: str | None = None
    channels: int | None = None
    group_depth: int | None = None
    frame_step: int | None = None
    tfds_name: str | None = None
    group_feature: str | None = None
    image_feature: str | None = None
    replicas: int | None = None
    compiler: str | None = None
    precision: str | None = None
    steps_a_call: int | None = None

    @property
    def name(self) -> str:
        """Of the run's directory, unless the user gives one."""
        return f"{self.dataset}-{self.model}-{self.seed}" + "-refit" * self.refit

    @property
    def data_options(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in data.OPTIONS[self.dataset]}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def model_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in MODELS[self.model].OPTIONS}

    def without_foreign_options(self) -> "Settings":
        options = {name for model in MODELS.values() for name in model.OPTIONS}
        options |= {name for names in data.OPTIONS.values() for name in names}
        foreign: dict[str, Any] = dict.fromkeys(options - {*self.model_options, *self.data_options})
        return dataclasses.replace(self, **foreign)

    def checked(self) -> "Settings":
        """Refuses settings that do not go together."""
        contrastive = self.model.startswith("contrastive")
        if not (self.steps or self.minutes or 0) > 0 or (self.steps and self.minutes):
            raise UserError("Give one budget above 0, in minutes or in steps.")
        if (contrastive or self.model == "nested_vae") and self.group_size < 2:
            raise UserError(f"{self.model} learns from pairs: give a --group_size of 2 or more.")
        if contrastive and self.batch_size < 2:
            raise UserError(f"{self.model} compares groups: give a --batch_size of 2 or more.")
        if self.model == "contrastive" and not (
            self.contrast_weight or self.altered_contrast_weight
        ):
            raise UserError(
                "contrastive needs a --contrast_weight or an --altered_contrast_weight."
            )
        return self

    @property
    def images_a_step(self) -> int:
        return self.batch_size * self.group_size

    def conflicts(self, other: "Settings") -> dict[str, Any]:
        """This run's value of each setting that keeps `other` from continuing it."""
        # Another model or data set brings other options, which would only crowd the message.
        for name in ("dataset", "model"):
            if getattr(self, name) != getattr(other, name):
                return {name: getattr(self, name)}
        return {
            name: value
            for name, value in dataclasses.asdict(self).items()
            if name not in FREE_TO_CHANGE and value != getattr(other, name)
        }

"""Everything that decides a run."""

import functools
from collections.abc import Collection, Mapping
from typing import Any, Self

from gvae_tf.config.data import ARRAYS, DATASETS, DataSettings, Files
from gvae_tf.config.kinds import choice
from gvae_tf.config.models import MODELS, ContrastiveGVAESettings, DrawingSettings, ModelSettings
from gvae_tf.config.networks import DECODERS, ENCODERS, UNET
from gvae_tf.config.settings import OWN, Declared, Part, Settings, setting
from gvae_tf.config.training import (
    BatchSettings,
    DeviceSettings,
    OptimizerSettings,
    Stage,
    TrainingSettings,
    read_stages,
    write_stages,
)
from gvae_tf.config.trunks import AUTO, NONE, TRUNK_DEFAULTS, TrunkSettings
from gvae_tf.errors import SettingError

CATALOGUES = {"dataset": DATASETS, "model": MODELS, "encoder": ENCODERS, "decoder": DECODERS}
# The records that every run has, by their attributes in `Run`.
COMMON: dict[str, type[Settings]] = {
    "data": DataSettings,
    "pretrained": TrunkSettings,
    "batches": BatchSettings,
    "training": TrainingSettings,
    "optimizer": OptimizerSettings,
    "device": DeviceSettings,
}
# What a run may choose for itself, so that neither resuming it nor a further worker repeats it.
CHOSEN = ["trunk", "image_size", "has_pose", "perceptual", "group_change"]
CHOSEN += ["decoder", "decoder_width", "pose_width"]


class Parts(Settings):
    dataset: str = setting(
        None,
        choice(DATASETS, [ARRAYS]),
        f"One of {', '.join(DATASETS)}; a preset such as --flagfile=sprites.flags sets it.",
    )
    model: str = setting(
        "gvae",
        choice(MODELS, [OWN]),
        f"One of {', '.join(MODELS)}. We recommend contrastive_gvae. --MODEL.NAME=VALUE sets a "
        "flag for one model.",
    )
    networks: str = setting(
        "fast",
        choice(name for name in ENCODERS if name in DECODERS),
        "The encoder and the decoder of this name: fast, conv, or the paper's own, paper.",
    )
    encoder: str | None = setting(None, choice(ENCODERS, [OWN]), "In place of that of --networks.")
    decoder: str | None = setting(
        None,
        choice(DECODERS, [OWN]),
        "In place of that of --networks. contrastive_gvae takes unet unless --stages are given.",
    )


class Run(Parts):
    """The names of its parts, the options of each, and the settings that every run has."""

    data_options: Settings
    model_options: ModelSettings
    encoder_options: Settings
    decoder_options: Settings
    data: DataSettings
    pretrained: TrunkSettings
    batches: BatchSettings
    training: TrainingSettings
    optimizer: OptimizerSettings
    device: DeviceSettings
    # Settings whose defaults depend on the trunk, while `auto` has not found one yet.
    undecided: frozenset[str] = frozenset()

    @classmethod
    def of(cls, values: Mapping[str, Any], own_model: type[ModelSettings] | None = None) -> Self:
        """From values by flag. Those that its parts do not take are passed over. `own_model` is
        the settings of a user's class."""
        chosen = Parts.of(values).model
        model: Any = own_model if chosen == OWN else MODELS[chosen].settings
        if model is None:
            raise SettingError("A model of your own is given in Python: call fit(model=MyModel).")
        given, trunk = {k: v for k, v in values.items() if v is not None}, TrunkSettings.of(values)
        undecided = frozenset(TRUNK_DEFAULTS.keys() - given.keys() if trunk.trunk == AUTO else ())
        values = {
            **model.DEFAULTS,
            **({} if trunk.trunk in (AUTO, NONE) else TRUNK_DEFAULTS),
            **given,
        }
        parts, own = Parts.of(values), Part("")
        data = DATASETS.get(parts.dataset, Part("", Files))
        encoder = ENCODERS.get(parts.encoder or parts.networks, own)
        decoder = DECODERS.get(parts.decoder or parts.networks, own)
        records: dict[str, Any] = COMMON | {
            "data_options": data.settings,
            "model_options": model,
            "encoder_options": encoder.settings,
            "decoder_options": (decoder if issubclass(model, DrawingSettings) else own).settings,
        }
        filled = {name: kind.of(values) for name, kind in records.items()}
        return cls(**vars(parts), **filled, undecided=undecided)

    def check(self) -> None:
        model, options = self.model, self.model_options
        if options.NEEDS_PAIRS and min(stage.group_size for stage in self.stages) < 2:
            raise SettingError(f"{model} learns from pairs: give a --group_size of 2 or more.")
        if options.COMPARES_GROUPS and min(stage.batch_size for stage in self.stages) < 2:
            raise SettingError(f"{model} compares groups: give a --batch_size of 2 or more.")
        if self.sees_pictures and not isinstance(options, ContrastiveGVAESettings):
            raise SettingError(f"--decoder={UNET} is for --model=contrastive_gvae.")
        if len(self.stages) > (self.training.steps or len(self.stages)):
            raise SettingError("Each stage takes a step at least: give more --steps.")

    @functools.cached_property
    def stages(self) -> list[Stage]:
        """What a stage does not say of its batches and its optimiser is the run's."""
        said = read_stages(self.training.stages or "") or [{}]
        return [Stage.of(self.batches.values() | self.optimizer.values() | stage) for stage in said]

    @property
    def draws(self) -> bool:
        return isinstance(self.model_options, DrawingSettings)

    @property
    def sees_pictures(self) -> bool:
        """Whether its decoder does."""
        return self.draws and self.decoder == UNET

    @property
    def chooses_on_validation(self) -> bool:
        """Its best weights, or what its head reads."""
        return self.training.keep == "best" or self.pretrained.is_used

    @property
    def name(self) -> str:
        """Of the run's directory, unless the user gives one."""
        return f"{self.dataset}-{self.model}-{self.training.seed}" + "-refit" * self.data.refit

    def values(self) -> dict[str, Any]:
        records = (value for value in vars(self).values() if isinstance(value, Settings))
        values = super().values() | {k: v for one in records for k, v in one.values().items()}
        return {name: value for name, value in values.items() if name not in self.undecided}

    def replacing(self, **changes: Any) -> Self:
        """Of values by flag."""
        return self.of(self.values() | changes, type(self.model_options))

    def repeating(self, steps: list[int]) -> Self:
        """With the `steps` that each stage has taken as its budget."""
        said = read_stages(self.training.stages or "")
        shares = [stage | {"share": count} for stage, count in zip(said, steps, strict=False)]
        return self.replacing(steps=sum(steps), stages=write_stages(shares) or None)

    def continuing(self, earlier: Run, planned: Collection[str] = ()) -> Self:
        """With the values that `earlier` has chosen, where this run leaves them open. `planned`
        names those that it chose, besides `CHOSEN`."""
        ours, theirs = self.values(), earlier.values()
        names = (name for name in (*CHOSEN, *planned) if ours.get(name) in (None, AUTO))
        taken = {name: theirs.get(name) for name in names}
        # A budget that is too small for the stages has been spent already.
        if "stages" in taken and len(earlier.stages) > ours.get("steps", len(earlier.stages)):
            taken["steps"] = len(earlier.stages)
        return self.replacing(**taken)

    def conflicts(self, other: Run) -> dict[str, Any]:
        """This run's value of each setting that keeps `other` from continuing it."""
        # The stages' shares are part of the budget.
        ours, theirs = (run.repeating([1] * len(run.stages)).values() for run in (self, other))
        free = {name for name, declared in all_declared().items() if declared.free}
        names = [n for n in ours | theirs if n not in free and ours.get(n) != theirs.get(n)]
        # Another model or data set brings other options, which would only crowd the message.
        parts = [name for name in names if name in ("dataset", "model")]
        return {name: self.values().get(name) for name in parts[:1] or names}


def all_declared() -> dict[str, Declared]:
    """Every flag of a run, as it is first declared."""
    parts = (part.settings for catalogue in CATALOGUES.values() for part in catalogue.values())
    declared: dict[str, Declared] = {}
    records: list[type[Settings]] = [Parts, *parts, *COMMON.values()]
    for record in records:
        for name, one in record.declared().items():
            declared.setdefault(name, one)
    return declared

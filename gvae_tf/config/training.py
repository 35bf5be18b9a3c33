"""How a run trains: its batches, its budget, its stages and its device."""

from typing import Any

from gvae_tf.config.kinds import (
    NAME,
    POSITIVE,
    RUN_DIR,
    SWITCH,
    WEIGHT,
    choice,
    number,
    whole_number,
)
from gvae_tf.config.settings import Part, Settings, setting
from gvae_tf.config.trunks import PRECISION, SOURCE_LIST
from gvae_tf.errors import SettingError

GROUPINGS = {
    "within_class": Part("data.members:WithinClass"),
    "across_domains": Part("data.members:AcrossDomains"),
    "sharing_factors": Part("data.members:SharingFactors"),
}
OPTIMIZERS = {
    "adam": Part("training.optimizers:FusedAdam"),
    "muon": Part("training.optimizers:Muon"),
}
MOST_IMAGES_A_STEP, MOST_STEPS_A_CALL = 32768, 256
STEPS = whole_number(1, 10**12)


class BatchSettings(Settings):
    grouping: str = setting(
        "within_class",
        choice(GROUPINGS),
        "within_class (any images of a class), across_domains (each from another domain) or "
        "sharing_factors (images of any classes that share some of the data's factors).",
    )
    group_size: int = setting(5, whole_number(1, 256), "Images in a group, K.")
    batch_size: int = setting(16, whole_number(1, 16384), "Groups in a step.")
    lookalikes: int = setting(
        1, whole_number(1, 16384), "Classes come in sets of so many that look alike."
    )
    window: int | None = setting(
        None, whole_number(2, 10**9), "Keeps a group within so many consecutive frames."
    )

    @property
    def images_a_step(self) -> int:
        return self.batch_size * self.group_size

    def check(self) -> None:
        # Batch normalisation learns nothing from a single image.
        if not 2 <= self.images_a_step <= MOST_IMAGES_A_STEP:
            raise SettingError(
                f"--group_size times --batch_size must be from 2 to {MOST_IMAGES_A_STEP:,} images."
            )


class OptimizerSettings(Settings):
    optimizer: str = setting("adam", choice(OPTIMIZERS), "adam, or muon, which needs fewer steps.")
    learning_rate: float = setting(4e-3, POSITIVE, "At its highest.")
    weight_decay: float = setting(
        0.0, WEIGHT, "Times the learning rate, the share that a step takes off."
    )
    adam_beta_2: float = setting(
        0.95,
        number(lambda value: 0 <= value < 1, "a number from 0 to below 1"),
        "Adam's decay of squared gradients.",
    )
    schedule: str = setting(
        "decay",
        choice(("decay", "linear", "constant")),
        "decay (a warm-up, and a fall to 0 over a stage's second half), linear (a short warm-up, "
        "and a fall over the whole stage) or constant.",
    )


# What a stage may train in a model with a trunk, besides the parts that any model has.
TRUNK_PART, SCRATCH_PART, HEAD_PART = "trunk", "scratch", "head"


class Stage(BatchSettings, OptimizerSettings):
    """A part of the budget, with an optimiser that starts anew."""

    trains: str | None = setting(None, NAME, "Parts of the model, with commas. Default: all.")
    terms: str | None = setting(
        None, NAME, "Terms of the loss, each NAME or NAME:FACTOR. Default: all."
    )
    share: float = setting(1.0, POSITIVE, "Of the budget, against the other stages' shares.")
    most_steps: int | None = setting(None, STEPS, "It ends there, and leaves its time to others.")
    pictures: int | None = setting(None, whole_number(4, 10**12), "Trains on only so many.")
    held_out: int | None = setting(
        None, whole_number(2, 10**9), "Training classes that it leaves to judge by, with a trunk."
    )
    sources: str | None = setting(None, SOURCE_LIST, "Those that a head may read. Default: all.")

    @property
    def fits_head(self) -> bool:
        """Then it is one step, in closed form."""
        return self.trains == HEAD_PART

    @property
    def batches(self) -> dict[str, Any]:
        return BatchSettings.among(vars(self))


def read_stages(text: str) -> list[dict[str, str]]:
    """What each stage says, from such as `trains=encoder share=2; trains=decoder`."""
    stages = []
    for stage in filter(str.strip, text.split(";")):
        words = [word.partition("=") for word in stage.split()]
        stages.append({name: value for name, _, value in words})
        known = {name for name, _, value in words if value and name in Stage.declared()}
        if len(known) < len(words):
            raise SettingError(
                f"The stage {stage.strip()!r} must be words such as share=2, each once, of "
                f"{', '.join(Stage.declared())}."
            )
    return stages


def write_stages(stages: list[dict[str, Any]]) -> str:
    def word(name: str, value: Any) -> str:
        return f"{name}={','.join(value) if isinstance(value, list | tuple) else value}"

    return "; ".join(" ".join(word(*pair) for pair in one.items()) or "share=1" for one in stages)


class TrainingSettings(Settings):
    minutes: float | None = setting(
        3.0, POSITIVE, "The training loop's budget in time. Replaces --steps.", free=True
    )
    steps: int | None = setting(None, STEPS, "The budget in steps. Replaces --minutes.", free=True)
    stages: str | None = setting(
        None,
        NAME,
        'Such as "trains=encoder share=2; trains=decoder": see docs/training.md. Default: the '
        "content and then the decoder for contrastive_gvae, and one stage for the papers' models.",
    )
    has_pose: bool | None = setting(
        None, SWITCH, "Whether the data has a pose to learn. Default: contrastive_gvae looks."
    )
    keep: str = setting(
        "last", choice(("last", "best")), "The last model, or the best on validation classes."
    )
    checkpoint_steps: int = setting(
        1000, STEPS, "Steps between checkpoints, a minute at most.", free=True
    )
    seed: int = setting(0, whole_number(0, 2**31 - 1), "Of the weights, groups and samples.")
    init_from: str | None = setting(None, RUN_DIR, "A run whose weights this one starts from.")
    init_part: str = setting(
        "all", choice(("all", "encoder")), "What --init_from takes: all, or the encoder alone."
    )

    def check(self) -> None:
        if self.steps:
            object.__setattr__(self, "minutes", None)
        if self.init_part != "all" and not self.init_from:
            raise SettingError("--init_part needs the run to take it from: give --init_from.")


class DeviceSettings(Settings):
    replicas: int | None = setting(
        None, whole_number(1, 64), "Devices that share a step. Default: all GPUs.", free=True
    )
    compiler: str | None = setting(
        None, choice(("xla", "none")), "xla or none. Default: xla on a single GPU.", free=True
    )
    precision: str | None = setting(
        None,
        PRECISION,
        "Of the networks: float32 or mixed_bfloat16. Default: the second, on a GPU that has it.",
        free=True,
    )
    steps_a_call: int | None = setting(
        None, whole_number(1, MOST_STEPS_A_CALL), "Default: 16 on a GPU, and else 1.", free=True
    )

"""The flags of a training run."""

import dataclasses
import functools
import math
from typing import TYPE_CHECKING, Any

from absl import flags

from launch.flag_types import (
    choice,
    define,
    existing_path,
    later_one_wins,
    number,
    path,
    whole_number,
)

if TYPE_CHECKING:
    from gvae_tf.training.settings import Settings

# Named here as well as in gvae_tf, so that a slip is refused without waiting for TensorFlow.
DATASETS = (
    "drawn_sprites",
    "lpc_sprites",
    "kth",
    "eth80",
    "yaleb",
    "reed_sprites",
    "chairs",
    "norb",
    "multipie",
)
MODELS = ("gvae", "mlvae", "vae")
NETWORKS = ("fast", "paper")
EVAL_SPLITS = ("test", "validation")

DATA_DIR = existing_path("the folder or archive with the data set's files")
RUN_DIR = existing_path("a run directory")
POSITIVE = number(lambda value: value > 0, "a number above 0")
STEPS = whole_number(1, 10**12)
MOST_IMAGES_A_STEP = 32768
SEED = whole_number(0, 2**31 - 1)


def train_flags() -> flags.FlagValues:
    values = flags.FlagValues()
    flag = functools.partial(define, values)
    weight = number(lambda value: value >= 0, "a number of 0 or more")

    flag(
        "dataset",
        choice(DATASETS),
        None,
        f"One of {', '.join(DATASETS)}; a preset such as --flagfile=sprites.flags sets it.",
        required=True,
    )
    flag("data_dir", DATA_DIR, None, "The data set's files. Without it they are downloaded.")
    flag("eval_split", choice(EVAL_SPLITS), "test", "test, or validation for all tuning.")
    flag("run_dir", path(), None, "Where the run goes. Default: runs/DATASET-MODEL-SEED.")
    flag("init_from", RUN_DIR, None, "A run whose latest weights this one starts from.")

    flag("model", choice(MODELS), "gvae", f"One of {', '.join(MODELS)}.")
    flag("networks", choice(NETWORKS), "fast", "fast, or the paper's own: paper.")
    flag("content_dims", whole_number(1, 4096), 16, "The size of the content code, M.")
    flag(
        "transformation_dims",
        whole_number(1, 4096),
        3,
        "The size of the transformation code, L. A large one can take the content too.",
    )
    flag("reconstruction_weight", weight, 1.0, "Weighs the log-likelihood.")
    flag("content_kl_weight", weight, 1.0, "Weighs the content's KL term.")
    flag("transformation_kl_weight", weight, 1.0, "Weighs the transformation's KL term.")

    flag("group_size", whole_number(1, 256), 5, "Images in a group, K.")
    flag("batch_size", whole_number(1, 16384), 16, "Groups in a step.")
    flags.register_multi_flags_validator(
        ["group_size", "batch_size"], _check_step_size, flag_values=values
    )
    flag("learning_rate", POSITIVE, 4e-3, "Adam's.")
    flag(
        "adam_beta_2",
        number(lambda value: 0 <= value < 1, "a number from 0 to below 1"),
        0.95,
        "Adam's decay of squared gradients.",
    )
    flag(
        "schedule",
        choice(("decay", "constant")),
        "decay",
        "decay (a warm-up, and a fall to 0 over the budget's second half) or constant.",
    )
    flag("minutes", POSITIVE, 3.0, "The training loop's budget in time. Replaces --steps.")
    flag("steps", STEPS, None, "The budget in steps. Replaces --minutes.")
    later_one_wins(values, "steps", "minutes")
    flag("checkpoint_steps", STEPS, 1000, "Steps between checkpoints.")
    flag("seed", SEED, 0, "Of the weights, the groups and the samples.")
    return values


def _check_step_size(sizes: dict[str, Any]) -> bool:
    # Batch normalisation learns nothing from a single image.
    if not 2 <= math.prod(sizes.values()) <= MOST_IMAGES_A_STEP:
        raise flags.Error(
            f"--group_size times --batch_size must be from 2 to {MOST_IMAGES_A_STEP:,} images."
        )
    return True


def settings_from(values: flags.FlagValues) -> "Settings":
    from gvae_tf.training.settings import Settings

    return Settings(
        **{field.name: getattr(values, field.name) for field in dataclasses.fields(Settings)}
    )

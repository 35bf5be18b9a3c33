"""The flags of a training run."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from absl import flags

from launch.flag_types import (
    Parser,
    choice,
    define,
    existing_path,
    later_one_wins,
    number,
    path,
    whole_number,
)
from launch.per_model_flags import PerModelFlagValues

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
    "rotated_mnist",
    "utkface",
    "folder",
    "tfds",
)
MODELS = (
    "gvae",
    "mlvae",
    "vae",
    "nested_vae",
    "beta_vae",
    "dip_vae_i",
    "dip_vae_ii",
    "info_vae",
    "contrastive_gvae",
    "contrastive",
)
GROUPINGS = ("within_class", "across_domains")
ANGLES = (0, 15, 30, 45, 60, 75)
NETWORKS = ("fast", "paper", "conv")
OPTIMIZERS = ("adam", "muon")
COMPILERS = ("xla", "none")
PRECISIONS = ("float32", "mixed_bfloat16")
EVAL_SPLITS = ("test", "validation")

DATA_DIR = existing_path("a folder, an archive or a CSV file with the data")
RUN_DIR = existing_path("a run directory")
POSITIVE = number(lambda value: value > 0, "a number above 0")
STEPS = whole_number(1, 10**12)
MOST_IMAGES_A_STEP = 32768
SEED = whole_number(0, 2**31 - 1)
ANGLE = Parser(
    lambda text: int(text) if int(text) in ANGLES else None, f"one of {', '.join(map(str, ANGLES))}"
)
PERCENT = whole_number(0, 100)
TRAINING_CLASSES = whole_number(2, 10**9)
FRAME_STEP = whole_number(1, 10**6)
NAME = Parser(lambda text: text or None, "a name")
CHANNELS = Parser({"1": 1, "3": 3}.get, "1 or 3")
IMAGE_SIZE = Parser(
    lambda text: (
        text.lower()
        if text.lower().count("x") < 2
        and all(8 <= int(side) <= 256 for side in text.lower().split("x"))
        else None
    ),
    "a side or WIDTHxHEIGHT, each from 8 to 256",
)
DIMS = whole_number(1, 4096)
WEIGHT = number(lambda value: value >= 0, "a number of 0 or more")

Define = Callable[..., None]


def train_flags() -> flags.FlagValues:
    values = PerModelFlagValues()
    flag = functools.partial(define, values)
    _data_flags(flag)
    own_data_flags(flag)
    _model_flags(flag)
    _contrastive_flags(flag)
    _training_flags(flag)
    _device_flags(flag)
    flags.DEFINE_boolean("refit", False, "Trains on all classes, so that none is scored.", values)
    flags.register_multi_flags_validator(
        ["group_size", "batch_size"], _check_step_size, flag_values=values
    )
    later_one_wins(values, "steps", "minutes")
    return values


def _data_flags(flag: Define) -> None:
    flag(
        "dataset",
        choice(DATASETS),
        None,
        f"One of {', '.join(DATASETS)}; a preset such as --flagfile=sprites.flags sets it.",
        required=True,
    )
    flag(
        "data_dir",
        DATA_DIR,
        None,
        "Your folder or CSV file; or a data set's files, which are else downloaded.",
    )
    flag("eval_split", choice(EVAL_SPLITS), "test", "test, or validation for all tuning.")
    flag("training_classes", TRAINING_CLASSES, None, "Trains on only so many classes.")
    flag("left_out_angle", ANGLE, 30, "rotated_mnist: the angle that training lacks.")
    flag("white_percent", PERCENT, 50, "utkface: the share of White faces in training.")
    flag("faces_per_sex", whole_number(1, 10**6), 3000, "utkface: in training.")
    flag("image_size", IMAGE_SIZE, "64", "folder and tfds: a square's side, or WIDTHxHEIGHT.")
    flag("channels", CHANNELS, None, "folder and tfds: 1 or 3. Default: 1 if all is grey.")


def own_data_flags(flag: Define) -> None:
    flag("group_depth", whole_number(1, 32), None, "folder: how deep the groups' folders lie.")
    flag("frame_step", FRAME_STEP, None, "folder: of a video, takes every so many frames.")
    flag("tfds_name", NAME, None, "tfds: a data set of its catalogue, such as omniglot.")
    flag("group_feature", NAME, None, "tfds: the feature that is equal within a group.")
    flag("image_feature", NAME, None, "tfds: the picture, where there are several.")


def _model_flags(flag: Define) -> None:
    flag(
        "model",
        choice(MODELS),
        "gvae",
        f"One of {', '.join(MODELS)}. We recommend contrastive_gvae; it and contrastive have "
        "defaults of their own (docs/recipe.md). --MODEL.NAME=VALUE sets a flag for one model.",
    )
    flag("networks", choice(NETWORKS), "fast", "fast, conv, or the paper's own: paper.")
    flag("content_dims", DIMS, 16, "The size of the content code, M.")
    flag(
        "transformation_dims",
        DIMS,
        3,
        "The size of the transformation code, L. A large one can take the content too.",
    )
    flag("latent_dims", DIMS, 32, "nested_vae: the size of the outer code.")
    flag("reconstruction_weight", WEIGHT, 1.0, "Weighs the log-likelihood.")
    flag(
        "content_kl_weight",
        WEIGHT,
        1.0,
        "Weighs the content's KL term. It is beta_vae's beta, 4 unless given, and nested_vae's "
        "beta_nest, 0.01 unless given.",
    )
    flag("transformation_kl_weight", WEIGHT, 1.0, "Weighs the transformation's KL term.")
    flag("latent_kl_weight", WEIGHT, 1.0, "nested_vae: beta, which weighs the outer KL term.")
    flag("outer_weight", WEIGHT, 1.0, "nested_vae: gamma, which weighs the outer VAE's loss.")
    flag("nested_weight", WEIGHT, 0.1, "nested_vae: lambda, which weighs the nested VAE's loss.")
    flag(
        "nested_training",
        choice(("joint", "detached")),
        "joint",
        "nested_vae: joint, or detached to keep the nested loss from the outer VAE.",
    )
    flag("covariance_weight", WEIGHT, 10.0, "dip_vae_i and dip_vae_ii: lambda_od.")
    flag("mmd_weight", WEIGHT, 1000.0, "info_vae: weighs the distance from the prior.")


def _contrastive_flags(flag: Define) -> None:
    def contrastive(name: str, parser: Parser, default: float, text: str) -> None:
        flag(name, parser, default, f"contrastive_gvae and contrastive: {text}")

    contrastive("contrast_weight", WEIGHT, 10.0, "weighs the contrast between classes.")
    contrastive("altered_contrast_weight", WEIGHT, 10.0, "weighs that in the altered batch.")
    contrastive("class_spread_weight", WEIGHT, 75.0, "weighs the spread within classes.")
    flag("leak_weight", WEIGHT, 1000.0, "contrastive_gvae: weighs the class in the transformation.")
    contrastive("temperature", POSITIVE, 0.05, "of both contrasts.")
    contrastive(
        "splice_share",
        number(lambda value: 0 <= value <= 1, "a number from 0 to 1"),
        0.75,
        "the share of altered batches whose classes are spliced in pairs.",
    )


def _training_flags(flag: Define) -> None:
    flag("run_dir", path(), None, "Where the run goes. Default: runs/DATASET-MODEL-SEED.")
    flag("init_from", RUN_DIR, None, "A run whose latest weights this one starts from.")
    flag(
        "grouping",
        choice(GROUPINGS),
        "within_class",
        "within_class (any images of a class) or across_domains (each from another domain).",
    )
    flag("group_size", whole_number(1, 256), 5, "Images in a group, K.")
    flag("batch_size", whole_number(1, 16384), 16, "Groups in a step.")
    flag(
        "lookalikes", whole_number(1, 16384), 1, "Classes come in sets of so many that look alike."
    )
    flag("window", whole_number(2, 10**9), None, "Keeps a group within so many consecutive frames.")
    flag("optimizer", choice(OPTIMIZERS), "adam", "adam, or muon, which needs fewer steps.")
    flag("learning_rate", POSITIVE, 4e-3, "At its highest.")
    flag("weight_decay", WEIGHT, 0.0, "Times the learning rate, the share that a step takes off.")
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
    flag(
        "keep",
        choice(("last", "best")),
        "last",
        "The last model, or the best on validation classes.",
    )
    flag("checkpoint_steps", STEPS, 1000, "Steps between checkpoints, a minute at most.")
    flag("seed", SEED, 0, "Of the weights, the groups and the samples.")


def _device_flags(flag: Define) -> None:
    flag("replicas", whole_number(1, 64), None, "Devices that share a step. Default: all GPUs.")
    flag("compiler", choice(COMPILERS), None, "xla or none. Default: xla on a single GPU.")
    flag(
        "precision",
        choice(PRECISIONS),
        None,
        "Of the networks: float32 or mixed_bfloat16. Default: the second, on a GPU that has it.",
    )
    flag("steps_a_call", whole_number(1, 256), None, "Default: 16 on a GPU, and else 1.")


def _check_step_size(sizes: dict[str, Any]) -> bool:
    # Batch normalisation learns nothing from a single image.
    if not 2 <= math.prod(sizes.values()) <= MOST_IMAGES_A_STEP:
        raise flags.Error(
            f"--group_size times --batch_size must be from 2 to {MOST_IMAGES_A_STEP:,} images."
        )
    return True


def settings_from(values: flags.FlagValues) -> "Settings":
    from gvae_tf.errors import UserError
    from gvae_tf.training.settings import Settings

    given = {field.name: getattr(values, field.name) for field in dataclasses.fields(Settings)}
    try:
        return Settings(**given).without_foreign_options().checked()
    except UserError as error:
        raise flags.Error(str(error)) from error

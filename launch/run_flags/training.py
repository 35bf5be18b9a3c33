"""How a run trains, and where."""

from launch.flag_types import (
    POSITIVE,
    WEIGHT,
    Define,
    choice,
    existing_path,
    number,
    path,
    whole_number,
)

GROUPINGS = ("within_class", "across_domains")
OPTIMIZERS = ("adam", "muon")
COMPILERS = ("xla", "none")
PRECISIONS = ("float32", "mixed_bfloat16")

RUN_DIR = existing_path("a run directory")
STEPS = whole_number(1, 10**12)
SEED = whole_number(0, 2**31 - 1)


def training_flags(flag: Define) -> None:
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


def device_flags(flag: Define) -> None:
    flag("replicas", whole_number(1, 64), None, "Devices that share a step. Default: all GPUs.")
    flag("compiler", choice(COMPILERS), None, "xla or none. Default: xla on a single GPU.")
    flag(
        "precision",
        choice(PRECISIONS),
        None,
        "Of the networks: float32 or mixed_bfloat16. Default: the second, on a GPU that has it.",
    )
    flag("steps_a_call", whole_number(1, 256), None, "Default: 16 on a GPU, and else 1.")

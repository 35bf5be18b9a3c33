"""The flags of a training run."""

import dataclasses
import functools
import math
from typing import TYPE_CHECKING, Any

from absl import flags

from launch.flag_types import define, later_one_wins
from launch.per_model_flags import PerModelFlagValues
from launch.run_flags.data import data_flags
from launch.run_flags.model import model_flags
from launch.run_flags.training import device_flags, training_flags

if TYPE_CHECKING:
    from gvae_tf.training.settings import Settings

MOST_IMAGES_A_STEP = 32768


def train_flags() -> flags.FlagValues:
    values = PerModelFlagValues()
    flag = functools.partial(define, values)
    for topic in (data_flags, model_flags, training_flags, device_flags):
        topic(flag)
    flags.DEFINE_boolean("refit", False, "Trains on all classes, so that none is scored.", values)
    flags.register_multi_flags_validator(
        ["group_size", "batch_size"], _check_step_size, flag_values=values
    )
    later_one_wins(values, "steps", "minutes")
    return values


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

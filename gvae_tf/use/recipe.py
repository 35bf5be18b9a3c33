"""The settings of `fit`: those of folder.flags, with keywords in place of the flags."""

import dataclasses
from typing import Annotated, Any, get_args

import pydantic

from gvae_tf.data.groups import GROUPINGS
from gvae_tf.errors import UserError
from gvae_tf.models import MODELS
from gvae_tf.networks import NETWORKS
from gvae_tf.training.device import take_gpu_memory_as_needed
from gvae_tf.training.orders import MOST_STEPS_A_CALL
from gvae_tf.training.settings import Settings
from gvae_tf.training.steps import OPTIMIZERS

# What folder.flags comes to, less the model's own defaults.
RECIPE: dict[str, Any] = {
    "model": "contrastive_gvae",
    "networks": "fast",
    "eval_split": "test",
    "keep": "best",
    "group_size": 5,
    "batch_size": 16,
    "learning_rate": 4e-3,
    "adam_beta_2": 0.95,
    "schedule": "decay",
    "minutes": 3.0,
    "checkpoint_steps": 1000,
    "seed": 0,
}
_CONTRASTIVE: dict[str, Any] = {
    "networks": "conv",
    "group_size": 4,
    "lookalikes": 4,
    "optimizer": "muon",
    "weight_decay": 0.1,
}
# How a model trains, where the presets' model_defaults.flags has it differ.
BY_MODEL = {"contrastive_gvae": _CONTRASTIVE, "contrastive": _CONTRASTIVE | {"batch_size": 24}}
CHOICES: dict[str, tuple[str | int, ...]] = {
    "model": tuple(MODELS),
    "networks": tuple(NETWORKS),
    "grouping": tuple(GROUPINGS),
    "optimizer": tuple(OPTIMIZERS),
    "eval_split": ("test", "validation"),
    "keep": ("last", "best"),
    "schedule": ("decay", "constant"),
    "nested_training": ("joint", "detached"),
    "compiler": ("xla", "none"),
    "precision": ("float32", "mixed_bfloat16"),
    "channels": (1, 3),
}
# Any other whole number is a count from 1, and any other real number a weight from 0.
BOUNDS: dict[str, dict[str, Any]] = {
    "seed": {"ge": 0, "lt": 2**31},
    "window": {"ge": 2},
    "training_classes": {"ge": 2},
    "steps_a_call": {"ge": 1, "le": MOST_STEPS_A_CALL},
    "minutes": {"gt": 0},
    "learning_rate": {"gt": 0},
    "temperature": {"gt": 0},
    "adam_beta_2": {"ge": 0, "lt": 1},
    "splice_share": {"ge": 0, "le": 1},
}
_FIELDS = {field.name: field for field in dataclasses.fields(Settings)}


def recipe(**options: Any) -> Settings:
    """An option of None counts as not given."""
    given = {name: _checked(name, value) for name, value in options.items() if value is not None}
    usual = RECIPE | BY_MODEL.get(given.get("model", RECIPE["model"]), {})
    values = {**usual, **({"minutes": None} if "steps" in given else {}), **given}
    # The example's weights are the first thing that a GPU gets.
    take_gpu_memory_as_needed()
    example = MODELS[values["model"]]((1,))
    required = (name for name, field in _FIELDS.items() if field.default is dataclasses.MISSING)
    defaults: dict[str, Any] = dict.fromkeys(required)
    defaults |= {name: getattr(example, name) for name in example.OPTIONS}
    settings = Settings(**{**defaults, **values, "dataset": "arrays"})
    return settings.without_foreign_options().checked()


def _checked(name: str, value: Any) -> Any:
    if name not in _FIELDS or name in ("dataset", "data_dir"):
        raise UserError(f"fit has no option {name}: the flags of launch.train are its options.")
    if name in CHOICES and value not in CHOICES[name]:
        listed = ", ".join(map(str, CHOICES[name]))
        raise UserError(f"There is no {name} {value!r}: choose from {listed}.")
    kind = (get_args(_FIELDS[name].type) or [_FIELDS[name].type])[0]
    if kind is str:
        return str(value)
    usual: dict[Any, Any] = {int: {"ge": 1}, float: {"ge": 0}, bool: {}}
    bounds = BOUNDS.get(name, usual[kind]) | ({"allow_inf_nan": False} if kind is float else {})
    bounded: Any = Annotated[kind, pydantic.Field(**bounds)]
    try:
        return pydantic.TypeAdapter(bounded).validate_python(value)
    except pydantic.ValidationError as error:
        raise UserError(f"{name}={value!r}: {error.errors()[0]['msg'].lower()}.") from error

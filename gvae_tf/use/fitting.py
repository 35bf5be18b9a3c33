"""Trains on data from Python."""

import functools
import os
from collections.abc import Mapping
from typing import Any

import keras

from gvae_tf.config import Run
from gvae_tf.config.data import ARRAYS
from gvae_tf.config.flagfiles import PRESETS, expand
from gvae_tf.config.run import all_declared
from gvae_tf.config.settings import OWN
from gvae_tf.config.training import write_stages
from gvae_tf.config.trunks import AUTO, NONE
from gvae_tf.data.own.examples import is_vector
from gvae_tf.data.own.from_arrays import from_arrays, peeked
from gvae_tf.errors import SettingError
from gvae_tf.models import MODELS, GroupModel
from gvae_tf.models.group_model import classes_in
from gvae_tf.pipeline import run_all
from gvae_tf.report.summary import summary
from gvae_tf.training.device import take_gpu_memory_as_needed
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.use.trained_model import TrainedModel


def fit(
    examples: Any, groups: Any = None, *, run_dir: str | os.PathLike[str], **options: Any
) -> TrainedModel:
    """Does what `launch.train --flagfile=folder.flags` does. Called again, it resumes.

    Args:
        examples: a folder or a CSV file. Or paths, images `[N, H, W]` or `[N, H, W, C]`, a list of
            images of any sizes, or vectors `[N, D]`; or, without `groups`, a `tf.data.Dataset` of
            `(example, group)`. Pixels are uint8, uint16, or floats from 0 to 1.
        groups: `[N]` names or numbers, equal for the examples that belong together.
        options: flags of `launch.train`, such as `minutes=1`. The `model` may also be a class, the
            `networks` an `(encoder, decoder)` of Keras models, and the `stages` a list of dicts.
    """
    take_gpu_memory_as_needed()
    is_path = isinstance(examples, str | os.PathLike)
    if is_path and groups is not None:
        raise SettingError("A folder or a CSV file has its own groups: leave out groups.")
    settings = fit_settings(options, examples if is_path else None)
    networks = _listed(options.get("networks"))
    own_model = options["model"] if settings.model == OWN else None
    run = RunDirectory(run_dir, own_model, classes_in(networks))
    run.check_usable(settings)
    dataset = None
    if not is_path:
        first, pairs = peeked(examples, groups)
        dataset = functools.partial(from_arrays, pairs, None)
        if is_vector(first[0]):
            if settings.pretrained.trunk not in (AUTO, NONE):
                raise SettingError("A trunk takes pictures, and these are vectors: leave it out.")
            settings = settings.replacing(trunk=NONE)
    print(summary(run_all(settings, run, dataset, networks)))
    return TrainedModel(run.path, own_model, run.custom_objects)


def fit_settings(options: Mapping[str, Any], data_dir: Any = None) -> Run:
    """Those of folder.flags, under `options`. An option of None counts as not given."""
    given = {name: value for name, value in options.items() if value is not None}
    kind: Any = None
    if not isinstance(given.get("model", ""), str):
        kind = given["model"]
        if not (isinstance(kind, type) and issubclass(kind, GroupModel)):
            raise SettingError("Give as model a name, or a subclass of gvae_tf.models.GroupModel.")
        given["model"] = next((name for name in MODELS if MODELS[name] is kind), OWN)
    known = {*all_declared(), *(kind.SETTINGS.declared() if kind else ())} - {"dataset", "data_dir"}
    if unknown := given.keys() - known:
        raise SettingError(
            f"fit has no option {min(unknown)}: the flags of launch.train are its options."
        )
    if {"steps", "minutes"} <= given.keys():
        raise SettingError("Give one budget, in minutes or in steps.")
    if networks := _listed(given.get("networks")):
        del given["networks"]
        names = (one if isinstance(one, str) else OWN for one in networks)
        given.update(zip(("encoder", "decoder"), names, strict=False))
    if isinstance(given.get("stages"), list | tuple):
        given["stages"] = write_stages(given["stages"])
    flags = expand([f"--flagfile={PRESETS / 'folder.flags'}"])
    preset = dict(flag.removeprefix("--").split("=", 1) for flag in flags)
    source = {"dataset": ARRAYS} if data_dir is None else {"data_dir": data_dir}
    return Run.of(preset | source | given, kind and kind.SETTINGS)


def _listed(networks: Any) -> list[Any]:
    """Empty unless they are given one by one."""
    if isinstance(networks, keras.Layer):
        return [networks]
    return list(networks) if isinstance(networks, list | tuple) else []

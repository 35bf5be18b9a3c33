"""A run's settings and model, from its files."""

import contextlib
import os
from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf

from gvae_tf import migration
from gvae_tf.config import Run
from gvae_tf.config.settings import OWN
from gvae_tf.errors import CollapsedError, SettingError, UserError
from gvae_tf.evaluation.health import collapse_of
from gvae_tf.models import MODELS, GroupModel
from gvae_tf.networks.inventory import assign
from gvae_tf.results import read_results
from gvae_tf.training.checkpoints import Checkpoint
from gvae_tf.training.drawing import drawing_note
from gvae_tf.training.history import History
from gvae_tf.training.run_files import RunFiles
from gvae_tf.training.stages import pruned
from gvae_tf.training.trunk.notes import picked, tuning_note


class RunDirectory(RunFiles):
    """A run holds no code. So it needs the class of a `model` of the user's own, and as
    `custom_objects` the classes of any layers that Keras does not know, by their names."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        model: type[GroupModel] | None = None,
        custom_objects: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(path)
        self._own_model, self.custom_objects = model, custom_objects

    def with_path(self, path: str) -> RunDirectory:
        """Another run, which may use the same classes."""
        return RunDirectory(path, self._own_model, self.custom_objects)

    def check_usable(self, settings: Run) -> None:
        """Refuses a place that holds anything but nothing, or a run that `settings` continue."""
        if self.manifest.exists():
            if conflicts := self.read_settings().conflicts(self.continued(settings)):
                listed = ", ".join(f"--{name}={value}" for name, value in conflicts.items())
                raise UserError(
                    f"{self.path} holds a run with {listed}: repeat those flags to continue it, "
                    "or give a new --run_dir."
                )
        elif self.checkpoints.steps():
            raise UserError(
                f"{self.manifest} is missing: put back a copy, or give a new --run_dir."
            )
        elif self.path.is_file() or any(self.path.glob("[!.]*")):
            raise UserError(f"{self.path} holds something other than a run: give a new --run_dir.")

    def continued(self, settings: Run) -> Run:
        """With this run's choices where `settings` leave them open."""
        return settings.continuing(self.read_settings(), self.read_manifest().planned)

    def read_settings(self) -> Run:
        manifest, own = self.read_manifest(), self._own_model
        if manifest.settings.get("model") == OWN and manifest.model_class != (own and own.__name__):
            raise UserError(
                f"{self.path} holds a model of the class {manifest.model_class}: open it in "
                f"Python, with model={manifest.model_class}."
            )
        try:
            return Run.of(manifest.settings, own.SETTINGS if own else None)
        except SettingError as error:
            raise UserError(f"{self.manifest} is damaged: put back a copy of it.") from error

    def choices(self, history: History | None = None) -> list[str]:
        """What it has chosen, in words that name no path."""
        manifest, settings = self.read_manifest(), self.read_settings()
        notes = manifest.trunk_note, tuning_note(settings), drawing_note(settings, manifest.planned)
        picks = history.picks[-1:] if history else []
        return [*filter(None, notes), *map(picked, picks)]

    def class_of(self, settings: Run) -> type[GroupModel]:
        own = self._own_model
        return own if own and settings.model == OWN else MODELS[settings.model]

    def read_history(self) -> History:
        return self._latest().history

    def restore(self) -> tuple[GroupModel, Checkpoint]:
        """The latest checkpoint, and the model with its latest weights."""
        kind = self.class_of(self.read_settings())
        try:
            # Keras refuses here any layer that carries code.
            model = kind.from_config(self.read_manifest().model_config, self.custom_objects)
        except (ValueError, TypeError, KeyError) as error:
            raise UserError(
                f"{self.manifest} describes a model that is damaged or carries code: put back a "
                "copy of it. If it has layers of your own, give their classes as custom_objects."
            ) from error
        latest = migration.upgraded_checkpoint(self._latest(), model)
        self._check_complete(model, assign(model, latest.tensors, "model/"))
        return model, latest

    def _check_complete(self, model: GroupModel, missing: Mapping[str, Any]) -> None:
        """A layer that is newer than the run starts anew, unless codes or drawings depend on it."""
        if not missing:
            return
        graphs = [tf.function(model.encode).get_concrete_function(model.example_spec)]
        if model.DECODES_FROM:
            graphs.append(tf.function(model.decode).get_concrete_function(*model.decoder_specs))
        used = {id(variable) for graph in graphs for variable in graph.variables}
        if needed := [name for name, variable in missing.items() if id(variable.value) in used]:
            raise UserError(
                f"{self.path} has no weights that fit {needed[0]}: use the class that it was "
                "trained with, or train anew."
            )

    def load_model(self, whole: bool = False) -> tuple[GroupModel, History]:
        """The latest model, or the best if the run keeps that, and how it got there. Unless it is
        `whole`, it lacks any branch that its head does not read."""
        model, (history, tensors) = self.restore()
        # A layer that is newer than the run must not give the model a new name at each loading.
        for variable in assign(model, tensors, "model/").values():
            variable.assign(keras.ops.zeros_like(variable))
        assign(model, tensors, "best/")
        # Earlier weights would give other codes than those that users have stored.
        if (exported := self.read_manifest().exported_step or 0) > history.step:
            again = ", or let launch.train go on from the one before" * bool(history.step)
            raise UserError(f"{self._lost(exported)}: put back a copy of it{again}.")
        return model if whole else pruned(model), history

    def trained_model(self) -> tuple[GroupModel, History]:
        model, history = self.load_model()
        if not history.step:
            raise UserError(f"{self.path} has saved only untrained weights: train it first.")
        return model, history

    def usable_model(self) -> tuple[GroupModel, History]:
        """Unless its codes would mean nothing."""
        model, history = self.trained_model()
        # Weights that are yet to be scored are judged by the training curves.
        points = [point for point in history.points if point.step <= history.model_step]
        why = collapse_of(model, points[-1].effective_dims, 1) if points else None
        with contextlib.suppress(UserError):
            if (results := read_results(self.metrics)).steps == history.step:
                why = results.collapsed
        if why:
            raise CollapsedError(
                f"The run in {self.path} collapsed: {why}. Its codes mean nothing: train it for "
                "longer, or anew."
            )
        return model, history

    def _latest(self) -> Checkpoint:
        if (latest := self.checkpoints.latest()) is None:
            raise UserError(
                f"{self.checkpoints.folder} holds no checkpoint: put back a copy, or train."
            )
        return latest

"""The files of a run."""

import contextlib
import dataclasses
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
import keras
import tensorflow as tf

from gvae_tf import migration
from gvae_tf.config import Run
from gvae_tf.config.flagfiles import flagfile_text
from gvae_tf.config.settings import OWN
from gvae_tf.data import GroupedImages
from gvae_tf.data.dataset import Dataset
from gvae_tf.errors import SettingError, UserError
from gvae_tf.files import checksum, with_paths_as_json, with_paths_from_json, write_text
from gvae_tf.models import MODELS, GroupModel
from gvae_tf.networks.inventory import assign
from gvae_tf.serving.versions import newest_version
from gvae_tf.training.checkpoints import Checkpoint, Checkpoints
from gvae_tf.training.history import History

FORMAT_VERSION = 2


@dataclasses.dataclass(frozen=True)
class Versioned:
    format_version: int


@dataclasses.dataclass(frozen=True)
class Manifest(Versioned):
    """What run.json holds.

    Attributes:
        settings: by flag.
        model_config: rebuilds the very networks that the checkpoints fit.
        halves_validation: false if all validation classes choose the checkpoint, scored or not.
        exported_step: the step at which model.keras was written.
        checksums: by its path in the run, of each file that was made from the latest checkpoint.
    """

    settings: dict[str, Any]
    device: str
    data_fingerprint: str
    model_config: dict[str, Any]
    model_class: str | None = None
    halves_validation: bool = False
    exported_step: int | None = None
    checksums: dict[str, str] = dataclasses.field(default_factory=dict)

    def is_of(self, dataset: Dataset, training: GroupedImages) -> bool:
        return self.data_fingerprint == migration.fingerprint_in(
            self.format_version, dataset, training
        )


class RunDirectory:
    """A run holds no code. So it needs the class of a `model` of the user's own, and as
    `custom_objects` the classes of any layers that Keras does not know, by their names."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        model: type[GroupModel] | None = None,
        custom_objects: Mapping[str, Any] | None = None,
    ) -> None:
        self.path, self._own_model, self.custom_objects = Path(path), model, custom_objects
        self.manifest = self.path / "run.json"
        self.flags = self.path / "flags.txt"
        self.checkpoints = Checkpoints(self.path / "checkpoints")
        self.logs = self.path / "logs"
        self.keras_model = self.path / "model.keras"
        self.saved_model = self.path / "saved_model"
        self.metrics = self.path / "metrics.json"
        self.pictures = self.path / "pictures.npz"
        self.reference_codes = self.path / "reference_codes.npz"
        self.seen = self.path / "seen.npz"
        self.report = self.path / "report.html"
        self._lock = filelock.FileLock(self.path / ".lock")

    def with_path(self, path: str) -> "RunDirectory":
        """Another run, which may use the same classes."""
        return RunDirectory(path, self._own_model, self.custom_objects)

    @property
    def newest_export(self) -> Path:
        return self.saved_model / str(newest_version(self.saved_model))

    def check_usable(self, settings: Run) -> None:
        """Refuses a place that holds anything but nothing, or a run that `settings` continue."""
        if self.manifest.exists():
            if conflicts := self.read_settings().conflicts(settings):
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

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other processes out. The lock ends with its process, however that ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = self._lock.acquire(blocking=False)
        except filelock.Timeout as error:
            raise UserError(
                f"Another process is using {self.path}: wait for it, or give a new --run_dir."
            ) from error
        with lock:
            self._clear_leftovers()
            yield

    def _clear_leftovers(self) -> None:
        """What a killed process was writing."""
        for pattern in (".partial-*", "*/.partial-*", "checkpoints/*temp*", "checkpoints/*.tmp*"):
            for path in self.path.glob(pattern):
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()

    def write_manifest(self, manifest: Manifest) -> None:
        write_text(self.manifest, with_paths_as_json(manifest))

    def update_manifest(self, **changes: Any) -> None:
        self.write_manifest(dataclasses.replace(self.read_manifest(), **changes))

    def read_manifest(self) -> Manifest:
        if not self.manifest.is_file():
            raise UserError(
                f"{self.path} has no run.json: name a directory that launch.train made."
            )
        text = self.manifest.read_text(encoding="utf-8-sig", errors="replace")
        try:
            version = with_paths_from_json(Versioned, text).format_version
            if version <= FORMAT_VERSION:
                return with_paths_from_json(Manifest, text)
        except ValueError as error:
            raise UserError(f"{self.manifest} is damaged: put back a copy of it.") from error
        raise UserError(f"{self.path} has the newer format {version}: upgrade gvae_tf.")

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

    def write_flags(self, settings: Run) -> None:
        write_text(self.flags, flagfile_text(settings.values()))

    def seal(self, *paths: Path) -> None:
        """Notes the checksums of files or folders that are finished."""
        sealed = {self._key(path): checksum(path) for path in paths}
        self.update_manifest(checksums=self.read_manifest().checksums | sealed)

    def is_intact(self, *paths: Path) -> bool:
        """Whether all are as they were sealed."""
        sealed = self.read_manifest().checksums
        return all(p.exists() and sealed.get(self._key(p)) == checksum(p) for p in paths)

    def is_damaged(self, path: Path) -> bool:
        sealed = self._key(path) in self.read_manifest().checksums
        return sealed and path.exists() and not self.is_intact(path)

    def _key(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()

    def set_aside(self, *paths: Path) -> Path:
        """Moves them to a new folder of the run, since what is damaged may still hold weights."""
        folder = self.path / Path(tempfile.mkdtemp(prefix="set_aside-", dir=self.path)).name
        for path in paths:
            path.rename(folder / path.name)
        return folder

    def go_back_to(self, step: int) -> str | None:
        """Clears the way for training on from the checkpoint of `step`, the latest that is intact.
        Says so if there were later ones."""
        later = [saved for saved in self.checkpoints.steps() if saved > step]
        files = [path for saved in later for path in self.checkpoints.files(saved)]
        exported = self.read_manifest().exported_step or 0
        if exported > step:
            if not step:
                raise self.lost_checkpoints()
            files += filter(Path.exists, [self.keras_model])
        elif not later:
            return None
        kept = f" Its files are in {self.set_aside(*files)}." if files else ""
        self.update_manifest(exported_step=exported if 0 < exported <= step else None, checksums={})
        return f"{self._lost(max(exported, *later, 0))}, so it goes on from step {step:,}.{kept}"

    def lost_checkpoints(self) -> UserError:
        return UserError(
            f"{self.path} has no intact checkpoint of trained weights, and cannot go on: put back "
            f"a copy of {self.checkpoints.folder}, or give a new --run_dir."
        )

    def _lost(self, step: int) -> str:
        return f"The checkpoint of step {step:,} in {self.path} is damaged or missing"

    def class_of(self, settings: Run) -> type[GroupModel]:
        return (
            self._own_model if self._own_model and settings.model == OWN else MODELS[settings.model]
        )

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

    def load_model(self) -> tuple[GroupModel, History]:
        """The latest model, or the best if the run keeps that, and how it got there."""
        model, (history, tensors) = self.restore()
        # A layer that is newer than the run must not give the model a new name at each loading.
        for variable in assign(model, tensors, "model/").values():
            variable.assign(keras.ops.zeros_like(variable))
        assign(model, tensors, "best/")
        # Earlier weights would give other codes than those that users have stored.
        if (exported := self.read_manifest().exported_step or 0) > history.step:
            again = ", or let launch.train go on from the one before" * bool(history.step)
            raise UserError(f"{self._lost(exported)}: put back a copy of it{again}.")
        return model, history

    def _latest(self) -> Checkpoint:
        if (latest := self.checkpoints.latest()) is None:
            raise UserError(
                f"{self.checkpoints.folder} holds no checkpoint: put back a copy, or train."
            )
        return latest

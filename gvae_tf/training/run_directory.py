"""The files of a run."""

import contextlib
import dataclasses
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import pydantic

from gvae_tf.errors import UserError
from gvae_tf.files import write_json
from gvae_tf.models import MODELS, GroupModel
from gvae_tf.training.checkpoints import Checkpoints
from gvae_tf.training.history import History
from gvae_tf.training.settings import Settings

FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
class Versioned:
    format_version: int


@dataclasses.dataclass(frozen=True)
class Manifest(Versioned):
    """What run.json holds. `model_config` rebuilds the very networks that the checkpoints fit."""

    settings: Settings
    device: str
    data_fingerprint: str
    model_config: dict[str, Any]
    exported_step: int | None = None  # Of model.keras and the newest SavedModel.


class RunDirectory:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.manifest = self.path / "run.json"
        self.flags = self.path / "flags.txt"
        self.checkpoints = self.path / "checkpoints"
        self.logs = self.path / "logs"
        self.keras_model = self.path / "model.keras"
        self.saved_model = self.path / "saved_model"
        self.metrics = self.path / "metrics.json"
        self.reference_codes = self.path / "reference_codes.npz"
        self.report = self.path / "report.html"

    def check_usable(self, settings: Settings) -> None:
        """Refuses a place that holds anything but nothing, or a run that `settings` continue."""
        if self.manifest.exists():
            if conflicts := self.read_manifest().settings.conflicts(settings):
                listed = ", ".join(f"--{name}={value}" for name, value in conflicts.items())
                raise UserError(
                    f"{self.path} holds a run with {listed}: repeat those flags to continue it, "
                    "or give a new --run_dir."
                )
        elif self.path.is_file() or any(self.path.glob("[!.]*")):
            raise UserError(f"{self.path} holds something other than a run: give a new --run_dir.")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other processes out. The lock ends with its process, however that ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout as error:
            raise UserError(
                f"Another process is using {self.path}: wait for it, or give a new --run_dir."
            ) from error
        with lock:
            self._clear_leftovers()
            yield

    def _clear_leftovers(self) -> None:
        """What a killed process was writing."""
        for pattern in (
            ".partial-*",
            "saved_model/.partial-*",
            "checkpoints/*_temp*",
            "checkpoints/*.tmp*",
        ):
            for path in self.path.glob(pattern):
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()

    def write_manifest(self, manifest: Manifest) -> None:
        write_json(self.manifest, manifest)

    def update_manifest(self, **changes: Any) -> None:
        self.write_manifest(dataclasses.replace(self.read_manifest(), **changes))

    def read_manifest(self) -> Manifest:
        if not self.manifest.is_file():
            raise UserError(
                f"{self.path} has no run.json: name a directory that launch.train made."
            )
        text = self.manifest.read_text(encoding="utf-8-sig", errors="replace")
        try:
            version = pydantic.TypeAdapter(Versioned).validate_json(text).format_version
            if version > FORMAT_VERSION:
                raise UserError(f"{self.path} has the newer format {version}: upgrade gvae_tf.")
            return pydantic.TypeAdapter(Manifest).validate_json(text)
        except pydantic.ValidationError as error:
            raise UserError(f"{self.manifest} is damaged: put back a copy of it.") from error

    def rebuild_model(self) -> GroupModel:
        """The run's model, with weights that are yet to be restored."""
        manifest = self.read_manifest()
        try:
            # Keras refuses here any layer that carries code.
            return MODELS[manifest.settings.model].from_config(manifest.model_config)
        except (ValueError, TypeError, KeyError) as error:
            raise UserError(
                f"{self.manifest} describes a model that is damaged or carries code: "
                "put back a copy of it."
            ) from error

    def load_model(self) -> tuple[GroupModel, History]:
        """The latest model, or the best if the run keeps that, and how it got there."""
        model = self.rebuild_model()
        checkpoints = Checkpoints(
            self.checkpoints, model, self.read_manifest().settings.keep == "best"
        )
        history = checkpoints.restore()
        if history is None:
            raise UserError(f"{self.checkpoints} holds no checkpoint: put back a copy, or train.")
        checkpoints.use_best(history)
        return model, history

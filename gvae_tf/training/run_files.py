"""The files of a run: their names, their lock, and what tells that they are intact."""

import contextlib
import dataclasses
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from gvae_tf import migration
from gvae_tf.config import Run
from gvae_tf.config.flagfiles import flagfile_text
from gvae_tf.data import GroupedImages
from gvae_tf.data.dataset import Dataset
from gvae_tf.errors import UserError
from gvae_tf.files import checksum, with_paths_as_json, with_paths_from_json, write_text
from gvae_tf.serving.versions import newest_version
from gvae_tf.training.checkpoints import Checkpoints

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
        planned: the settings that were left open, and that the run has filled in.
        trunk_note: why a run that was to choose its trunk has none.
        checksums: by its path in the run, of each file that was made from the latest checkpoint.
    """

    settings: dict[str, Any]
    device: str
    data_fingerprint: str
    model_config: dict[str, Any]
    model_class: str | None = None
    halves_validation: bool = False
    exported_step: int | None = None
    planned: list[str] = dataclasses.field(default_factory=list)
    trunk_note: str = ""
    checksums: dict[str, str] = dataclasses.field(default_factory=dict)

    def is_of(self, dataset: Dataset, training: GroupedImages) -> bool:
        return self.data_fingerprint == migration.fingerprint_in(
            self.format_version, dataset, training
        )


class RunFiles:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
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
        self.untuned_trunk = self.path / "untuned_trunk.npz"
        self.report = self.path / "report.html"
        self._lock = filelock.FileLock(self.path / ".lock")

    @property
    def newest_export(self) -> Path:
        return self.saved_model / str(newest_version(self.saved_model))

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

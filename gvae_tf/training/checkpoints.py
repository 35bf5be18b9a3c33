"""Stores named tensors with the history, so that a run goes on as if it had never stopped."""

import contextlib
import hashlib
import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pydantic
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.errors import UserError
from gvae_tf.files import flush, plain, replacing, write_text
from gvae_tf.training.history import History

KEPT = 2
_HISTORY = pydantic.TypeAdapter(History)
_FILE_NAME = re.compile(r"ckpt-(\d+)\.(index|data-\d+-of-\d+)")
# TensorFlow's reader has no one error for a damaged file.
_DAMAGE = tf.errors.OpError, LookupError, RuntimeError, ValueError, EOFError, FileNotFoundError


class Checkpoint(NamedTuple):
    history: History
    tensors: dict[str, NDArray[Any]]


class Checkpoints:
    """Each frozen tensor is a file of its own, named by its digest, which checkpoints share."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def steps(self) -> list[int]:
        """Of the checkpoints of which any file is there, the latest first."""
        matches = (_FILE_NAME.fullmatch(path.name) for path in self.folder.glob("ckpt-*"))
        return sorted({int(match[1]) for match in matches if match}, reverse=True)

    def files(self, step: int) -> list[Path]:
        return list(self.folder.glob(f"ckpt-{step}.*"))

    def save(
        self, history: History, tensors: Mapping[str, NDArray[Any]], frozen: Collection[str]
    ) -> None:
        """Keeps the checkpoint before it too."""
        self.folder.mkdir(parents=True, exist_ok=True)
        shared = {name: self._share(tensors[name]) for name in sorted(frozen)}
        own: dict[str, Any] = {name: tensors[name] for name in tensors if name not in shared}
        own |= {"history": _HISTORY.dump_json(history), "frozen": json.dumps(shared)}
        with tf.device("CPU"):
            tf.raw_ops.SaveV2(
                prefix=self._prefix(history.step),
                tensor_names=list(own),
                shape_and_slices=[""] * len(own),
                tensors=list(map(tf.constant, own.values())),
            )
        for path in self.files(history.step):
            flush(path)
        self._tidy(history.step, self.steps()[KEPT:])

    def latest(self) -> Checkpoint | None:
        """That is intact; None if there is no file of any."""
        steps = self.steps()
        latest = next(filter(None, map(self._read, steps)), None)
        if steps and latest is None:
            raise UserError(
                f"Every checkpoint in {self.folder} is damaged: put back a copy of that folder, "
                "or start again in a new --run_dir."
            )
        return latest

    def mend(self, latest: int) -> None:
        """Leaves no broken file behind the intact checkpoint of the step `latest`."""
        self._tidy(
            latest, [step for step in self.steps() if step < latest and not self._read(step)]
        )

    def _read(self, step: int) -> Checkpoint | None:
        try:
            reader = tf.train.load_checkpoint(self._prefix(step))
            # Reading a tensor checks its checksum.
            tensors = {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}
            (history,) = (name for name in tensors if name.startswith("history"))
            for name, file in json.loads(tensors.pop("frozen", "{}")).items():
                tensors[name] = np.load(self.folder / file)
                if _file_name(tensors[name]) != file:
                    return None
            return Checkpoint(_HISTORY.validate_json(tensors.pop(history)), tensors)
        except tf.errors.ResourceExhaustedError:
            raise
        except _DAMAGE:
            return None

    def _share(self, tensor: NDArray[Any]) -> str:
        if not (path := self.folder / _file_name(tensor)).exists():
            with replacing(path) as partial:
                np.save(partial, tensor)
        return path.name

    def _tidy(self, latest: int, unwanted: Collection[int]) -> None:
        # For TensorFlow's own tools. Nothing here depends on that file.
        write_text(self.folder / "checkpoint", f'model_checkpoint_path: "ckpt-{latest}"\n')
        for path in [path for step in unwanted for path in self.files(step)]:
            path.unlink()
        unused = set(self.folder.glob("frozen-*.npy"))
        for step in self.steps() if unused else ():
            with contextlib.suppress(*_DAMAGE):
                shared = json.loads(
                    tf.train.load_checkpoint(self._prefix(step)).get_tensor("frozen")
                )
                unused -= {self.folder / file for file in shared.values()}
        for path in unused:
            path.unlink()

    def _prefix(self, step: int) -> str:
        return str(plain(self.folder) / f"ckpt-{step}")


def _file_name(tensor: NDArray[Any]) -> str:
    digest = hashlib.sha256(f"{tensor.dtype}{tensor.shape}".encode() + tensor.tobytes())
    return f"frozen-{digest.hexdigest()[:32]}.npy"

"""Saves and restores all that a run needs to go on as if it had never stopped."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import keras
import pydantic
import tensorflow as tf

from gvae_tf.errors import UserError
from gvae_tf.files import flush, plain, write_text
from gvae_tf.training.history import History

KEPT = 2
_HISTORY = pydantic.TypeAdapter(History)
_FILE_NAME = re.compile(r"ckpt-(\d+)\.(index|data-\d+-of-\d+)")


class Checkpoints:
    """The weights and random state of `model`, its optimiser if it has one, and the history.

    Under `keeps_best` each also holds a copy of the best weights, so that no crash parts the two.
    """

    def __init__(self, folder: Path, model: keras.Model, keeps_best: bool) -> None:
        self._folder, self._weights = folder, model.weights
        with tf.device("CPU"):
            self._history = tf.Variable("")
            self._best = [tf.Variable(weight.value) for weight in model.weights if keeps_best]
        # Plain lists, so that the format does not follow Keras's internal attribute names.
        state = {"model": [variable.value for variable in model.variables]}
        if keeps_best:
            state["best"] = self._best
        if model.compiled:
            state["optimizer"] = [variable.value for variable in model.optimizer.variables]
        self._checkpoint = tf.train.Checkpoint(history=self._history, **state)

    def keep_as_best(self, history: History) -> None:
        for best, weight in zip(self._best, self._weights, strict=True):
            best.assign(weight.value)
        history.kept_step = history.step

    def use_best(self, history: History) -> None:
        """Gives the model its best weights, if any were kept. It must not train on from them."""
        if history.kept_step is not None:
            for best, weight in zip(self._best, self._weights, strict=True):
                weight.assign(best)

    def save(self, history: History) -> None:
        """Keeps the checkpoint before it too."""
        self._folder.mkdir(parents=True, exist_ok=True)
        self._history.assign(_HISTORY.dump_json(history))
        self._checkpoint.write(self._prefix(history.step))
        for path in files_of(self._folder, history.step):
            flush(path)
        self._point_to(history.step)
        for step in saved_steps(self._folder)[KEPT:]:
            self._delete(step)

    def restore(self) -> History | None:
        """Loads the latest checkpoint that is intact; None if there is no file of any."""
        steps = saved_steps(self._folder)
        for step in steps:
            with _unless_damaged():
                status = self._checkpoint.read(self._prefix(step))
                status.expect_partial().assert_existing_objects_matched()
                return _HISTORY.validate_json(self._history.numpy())
        if steps:
            raise UserError(
                f"Every checkpoint in {self._folder} is damaged: put back a copy of that folder, "
                "or start again in a new --run_dir."
            )
        return None

    def mend(self, restored: int) -> None:
        """Leaves no broken file behind the intact checkpoint of the step `restored`."""
        self._point_to(restored)
        for step in saved_steps(self._folder):
            if step < restored and not self._is_intact(step):
                self._delete(step)

    def _is_intact(self, step: int) -> bool:
        with _unless_damaged():
            reader = tf.train.load_checkpoint(self._prefix(step))
            # Reading a tensor checks its checksum.
            return bool(list(map(reader.get_tensor, reader.get_variable_to_shape_map())))
        return False

    def _point_to(self, step: int) -> None:
        """For TensorFlow's own tools. Nothing here depends on that file."""
        write_text(self._folder / "checkpoint", f'model_checkpoint_path: "ckpt-{step}"\n')

    def _delete(self, step: int) -> None:
        for path in files_of(self._folder, step):
            path.unlink()

    def _prefix(self, step: int) -> str:
        return str(plain(self._folder) / f"ckpt-{step}")


@contextlib.contextmanager
def _unless_damaged() -> Iterator[None]:
    """TensorFlow's reader has no one error for a damaged file."""
    try:
        yield
    except tf.errors.ResourceExhaustedError:
        raise
    except (tf.errors.OpError, AssertionError, LookupError, RuntimeError, ValueError):
        pass


def saved_steps(folder: Path) -> list[int]:
    """Of the checkpoints of which any file is there, the latest first."""
    matches = (_FILE_NAME.fullmatch(path.name) for path in folder.glob("ckpt-*"))
    return sorted({int(match[1]) for match in matches if match}, reverse=True)


def files_of(folder: Path, step: int) -> list[Path]:
    return list(folder.glob(f"ckpt-{step}.*"))

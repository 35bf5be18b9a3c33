"""Saves and restores all that a run needs to go on as if it had never stopped."""

from pathlib import Path

import keras
import pydantic
import tensorflow as tf

from gvae_tf.errors import UserError
from gvae_tf.training.history import History

_HISTORY = pydantic.TypeAdapter(History)


class Checkpoints:
    """The weights and random state of `model`, its optimiser if it has one, and the history."""

    def __init__(self, folder: Path, model: keras.Model) -> None:
        self._folder = folder
        with tf.device("CPU"):
            self._history = tf.Variable("")
        # Plain lists, so that the format does not follow Keras's internal attribute names.
        state = {"model": [variable.value for variable in model.variables]}
        if model.compiled:
            state["optimizer"] = [variable.value for variable in model.optimizer.variables]
        self._checkpoint = tf.train.Checkpoint(history=self._history, **state)
        self._manager = tf.train.CheckpointManager(self._checkpoint, str(folder), max_to_keep=2)

    def save(self, history: History) -> None:
        self._history.assign(_HISTORY.dump_json(history))
        self._manager.save(checkpoint_number=history.step)

    def restore(self) -> History | None:
        """Loads the latest checkpoint; None if there is none."""
        latest = self._manager.latest_checkpoint
        if latest is None:
            return None
        try:
            self._checkpoint.restore(latest).expect_partial().assert_existing_objects_matched()
            return _HISTORY.validate_json(self._history.numpy())
        except (tf.errors.OpError, AssertionError, ValueError, RuntimeError) as error:
            raise UserError(
                f"The checkpoint {latest} is damaged: put back a copy of {self._folder}, "
                "or start again in a new --run_dir."
            ) from error

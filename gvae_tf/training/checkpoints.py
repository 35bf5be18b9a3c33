"""Saves and restores all that a run needs to go on as if it had never stopped."""

from pathlib import Path

import keras
import pydantic
import tensorflow as tf

from gvae_tf.errors import UserError
from gvae_tf.training.history import History

_HISTORY = pydantic.TypeAdapter(History)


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
        self._manager = tf.train.CheckpointManager(self._checkpoint, str(folder), max_to_keep=2)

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

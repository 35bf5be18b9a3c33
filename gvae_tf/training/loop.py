"""The training loop."""

import contextlib
import math
import time
from pathlib import Path

import numpy as np

from gvae_tf.data import GroupedImages
from gvae_tf.errors import DivergedError
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.health import effective_dims
from gvae_tf.models import GroupModel
from gvae_tf.training import orders
from gvae_tf.training.checkpoints import Checkpoints
from gvae_tf.training.device import Device
from gvae_tf.training.history import History, Point
from gvae_tf.training.interruption import stop_requests
from gvae_tf.training.monitor import Monitor
from gvae_tf.training.schedule import learning_rate, spent
from gvae_tf.training.selection import is_best_so_far
from gvae_tf.training.settings import Settings
from gvae_tf.training.steps import Steps, compile_model

CURVE_POINTS, POINTS_A_VALIDATION = 50, 5
MOST_SECONDS_UNSAVED = 60
HEALTH_IMAGES = 128
SECONDS_BETWEEN_LOOKS = 0.5


class TrainingLoop:
    """Compiles `model` and, if `checkpoints` holds any, restores it from the latest."""

    def __init__(
        self, model: GroupModel, settings: Settings, device: Device, checkpoints: Path
    ) -> None:
        self._model, self._settings, self._device = model, settings, device
        compile_model(model, settings)
        self._checkpoints = Checkpoints(checkpoints, model, settings.keep == "best")
        restored = self._checkpoints.restore()
        self.history = restored or History()
        self._saved = History(self.history.step, self.history.seconds)
        if restored is None:
            self._checkpoints.save(self.history)

    def mend_checkpoints(self) -> None:
        self._checkpoints.mend(self.history.step)

    @property
    def finished(self) -> bool:
        return spent(self._settings, self.history) >= 1

    def run(self, data: GroupedImages, logs: Path, validation: GroupedImages | None = None) -> None:
        """Trains until the budget is spent. With `validation`, it keeps the best weights on that.

        Raises:
            DivergedError: the loss or a weight is not finite. No checkpoint holds that state.
            KeyboardInterrupt: after Ctrl-C or SIGTERM, once a checkpoint is written.
        """
        settings, history = self._settings, self.history
        steps = Steps(self._model, settings, self._device, data, history.step)
        coder, watched = Coder(self._model), data.sample(HEALTH_IMAGES)
        started, next_look = time.monotonic() - history.seconds, 0.0
        with (
            contextlib.closing(Monitor(settings, history, logs)) as monitor,
            stop_requests() as stop,
        ):
            while not self.finished and not stop.is_set():
                before, rates = self._points_due(history), self._next_rates()
                if orders.give(self._device.cluster, orders.Kind.STEPS, rates).stop_wanted:
                    stop.set()
                terms = steps.take(rates)
                history.step += len(rates)
                history.seconds = time.monotonic() - started
                due = self._points_due(history)
                # Reading the loss waits for a GPU, so most steps do not.
                if history.seconds >= next_look or due > before:
                    next_look = history.seconds + SECONDS_BETWEEN_LOOKS
                    if not math.isfinite(terms["loss"]):
                        raise self._diverged()
                    monitor.show(float(terms["loss"]))
                if due > before:
                    steps.catch_up()
                    means = {name: float(value) for name, value in terms.items()}
                    dims = effective_dims(coder.encode(watched))
                    history.points.append(Point(history.step, history.seconds, means, dims))
                    monitor.record(history.points[-1], rates[-1])
                    self._model.reset_metrics()
                if validation and due // POINTS_A_VALIDATION > before // POINTS_A_VALIDATION:
                    self._validate(coder, validation)
                overdue = history.seconds - self._saved.seconds > MOST_SECONDS_UNSAVED
                if overdue or history.step % settings.checkpoint_steps == 0:
                    self._save(steps)
            self._save(steps)
            if stop.is_set():
                raise KeyboardInterrupt(f"saved step {history.step:,}; the same command resumes")

    def use_best(self) -> None:
        """Ends the training: the model gets the weights that were kept, if any."""
        self._checkpoints.use_best(self.history)

    def _validate(self, coder: Coder, validation: GroupedImages) -> None:
        content = coder.encode(validation.images).content
        if not np.isfinite(content).all():
            raise self._diverged()
        if is_best_so_far(self.history, content, validation.class_ids):
            self._checkpoints.keep_as_best(self.history)

    def _next_rates(self) -> list[float]:
        """For the steps of one call, which ends where a step is to be logged or saved."""
        settings, ahead = self._settings, History(self.history.step, self.history.seconds)
        rates: list[float] = []
        while len(rates) < self._device.steps_a_call:
            rates.append(learning_rate(settings, ahead))
            ahead.step += 1
            logged = self._points_due(ahead) > self._points_due(self.history)
            if logged or ahead.step % settings.checkpoint_steps == 0:
                break
        return rates

    def _points_due(self, history: History) -> int:
        """Of the curves, which have their points evenly spread over the budget."""
        return min(int(spent(self._settings, history) * CURVE_POINTS), CURVE_POINTS)

    def _save(self, steps: Steps) -> None:
        if self.history.step == self._saved.step:
            return
        steps.catch_up()
        model = self._model
        state = [*model.weights, *model.optimizer.variables, *model.metrics_variables]
        if not all(np.isfinite(variable.numpy()).all() for variable in state):
            raise self._diverged()
        self._checkpoints.save(self.history)
        self._saved = History(self.history.step, self.history.seconds)

    def _diverged(self) -> DivergedError:
        remedy = "Start again with"
        if self._saved.step:
            remedy = (
                f"The checkpoint of step {self._saved.step:,} is kept: go on from it with "
                "--init_from,"
            )
        return DivergedError(
            f"The loss turned NaN or infinite by step {self.history.step:,}. {remedy} a new "
            "--run_dir and a lower --learning_rate."
        )

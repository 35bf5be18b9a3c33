"""The training loop."""

import contextlib
import math
import time
from pathlib import Path

import numpy as np
import tensorflow as tf

from gvae_tf.data import GroupedImages, group_batches
from gvae_tf.errors import DivergedError
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.health import effective_dims
from gvae_tf.models import GroupModel
from gvae_tf.training.checkpoints import Checkpoints
from gvae_tf.training.device import Device
from gvae_tf.training.history import History, Point
from gvae_tf.training.interruption import stop_requests
from gvae_tf.training.monitor import Monitor
from gvae_tf.training.muon import Muon
from gvae_tf.training.optimizer import FusedAdam
from gvae_tf.training.schedule import learning_rate, spent
from gvae_tf.training.selection import is_best_so_far
from gvae_tf.training.settings import Settings

OPTIMIZERS = {"adam": FusedAdam, "muon": Muon}
CURVE_POINTS, VALIDATIONS = 50, 10
MOST_SECONDS_UNSAVED = 60
HEALTH_IMAGES = 128
SECONDS_BETWEEN_LOOKS = 0.5


class TrainingLoop:
    """Compiles `model` and, if `checkpoints` holds any, restores it from the latest."""

    def __init__(
        self, model: GroupModel, settings: Settings, device: Device, checkpoints: Path
    ) -> None:
        self._model, self._settings = model, settings
        # The paper uses Adam's published epsilon, which is not Keras's.
        optimizer = OPTIMIZERS[settings.optimizer](
            settings.learning_rate,
            beta_2=settings.adam_beta_2,
            epsilon=1e-8,
            weight_decay=settings.weight_decay or None,
        )
        model.compile(optimizer, jit_compile=device.use_xla)
        optimizer.build(model.trainable_variables)
        self._step = tf.function(self._train_step, jit_compile=device.use_xla, autograph=False)
        self._checkpoints = Checkpoints(checkpoints, model, settings.keep == "best")
        restored = self._checkpoints.restore()
        self.history = restored or History()
        self._saved = History(self.history.step, self.history.seconds)
        if restored is None:
            self._checkpoints.save(self.history)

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
        batches = iter(
            group_batches(
                data,
                settings.group_size,
                settings.batch_size,
                settings.seed,
                history.step,
                grouping=settings.grouping,
                lookalikes=settings.lookalikes,
                window=settings.window,
            )
        )
        coder, watched = Coder(self._model), data.sample(HEALTH_IMAGES)
        started, next_look = time.monotonic() - history.seconds, 0.0
        with (
            contextlib.closing(Monitor(settings, history, logs)) as monitor,
            stop_requests() as stop,
        ):
            while not self.finished and not stop.is_set():
                part, rate = self._part_of_budget(), learning_rate(settings, history)
                terms = self._step(next(batches), tf.constant(rate))
                history.step += 1
                history.seconds = time.monotonic() - started
                # Reading the loss waits for a GPU, so most steps do not.
                if history.seconds >= next_look or self._part_of_budget() > part:
                    next_look = history.seconds + SECONDS_BETWEEN_LOOKS
                    if not math.isfinite(terms["loss"]):
                        raise self._diverged()
                    monitor.show(float(terms["loss"]))
                if self._part_of_budget() > part:
                    means = {name: float(value) for name, value in terms.items()}
                    dims = effective_dims(coder.encode(watched))
                    history.points.append(Point(history.step, history.seconds, means, dims))
                    monitor.record(history.points[-1], rate)
                    self._model.reset_metrics()
                every = CURVE_POINTS // VALIDATIONS
                if (
                    validation
                    and min(self._part_of_budget(), CURVE_POINTS) // every > part // every
                ):
                    self._validate(coder, validation)
                overdue = history.seconds - self._saved.seconds > MOST_SECONDS_UNSAVED
                if overdue or history.step % settings.checkpoint_steps == 0:
                    self._save()
            self._save()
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

    def _train_step(self, batch: dict[str, tf.Tensor], rate: tf.Tensor) -> dict[str, tf.Tensor]:
        self._model.optimizer.learning_rate = rate
        return self._model.train_step(batch)

    def _part_of_budget(self) -> int:
        return int(spent(self._settings, self.history) * CURVE_POINTS)

    def _save(self) -> None:
        if self.history.step == self._saved.step:
            return
        model = self._model
        state = [*model.weights, *model.optimizer.variables, *model.metrics_variables]
        if not all(np.isfinite(variable.numpy()).all() for variable in state):
            raise self._diverged()
        self._checkpoints.save(self.history)
        self._saved = History(self.history.step, self.history.seconds)

    def _diverged(self) -> DivergedError:
        return DivergedError(
            f"The loss turned NaN or infinite by step {self.history.step:,}. The checkpoint of "
            f"step {self._saved.step:,} is kept: go on from it with --init_from, a new --run_dir "
            "and a lower --learning_rate."
        )

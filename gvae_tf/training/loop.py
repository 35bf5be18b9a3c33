"""The training loop."""

import contextlib
import dataclasses
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gvae_tf.config import Run
from gvae_tf.data import GroupedImages
from gvae_tf.errors import DivergedError
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.few_shot import few_shot
from gvae_tf.models import GroupModel
from gvae_tf.networks.inventory import assign, named_variables
from gvae_tf.training.checkpoints import Checkpoint, Checkpoints
from gvae_tf.training.device import Device
from gvae_tf.training.history import History, Point
from gvae_tf.training.lessons import Lesson, Lessons
from gvae_tf.training.monitor import Monitor
from gvae_tf.training.schedule import is_finished, learning_rate, spent, stage_spent
from gvae_tf.training.stages import compiled, frozen_in, pruned, state_of
from gvae_tf.training.stepper import Stepper
from gvae_tf.training.trunk.notes import picked
from gvae_tf.training.workers import Workers, stop_requests

CURVE_POINTS, POINTS_A_VALIDATION, VALIDATION_GALLERIES = 50, 5, 20
MOST_SECONDS_UNSAVED = 60
SECONDS_BETWEEN_LOOKS = 0.5


class TrainingLoop:
    """Goes on from the `restored` checkpoint, whose latest weights `model` has, or else starts.

    The state is tensors by name: under `model/`, `optimizer/`, `lesson/` for what only the present
    stage's own model has, and `best/` for the weights that are kept for their score on validation
    classes. One checkpoint has all, so no crash parts them.

    After each head, `revise` gives the `settings` with which it goes on.
    """

    def __init__(
        self,
        model: GroupModel,
        settings: Run,
        checkpoints: Checkpoints,
        restored: Checkpoint | None,
        revise: Callable[[Run, History], Run] = lambda settings, _: settings,
    ) -> None:
        self._model, self.settings, self._checkpoints = model, settings, checkpoints
        self._variables, self._revise = named_variables(model), revise
        self.history, tensors = restored or (History(), {})
        self._state = {name: one for name, one in tensors.items() if not name.startswith("model/")}
        self._saved = self.history.mark
        if restored is None:
            self._write()
        self._heed_head()

    @property
    def finished(self) -> bool:
        return is_finished(self.settings, self.history)

    def run(self, lessons: Lessons, device: Device, workers: Workers, logs: Path) -> None:
        """Trains until the budget is spent.

        Raises:
            DivergedError: the loss or a weight is not finite. No checkpoint holds that state.
            KeyboardInterrupt: after Ctrl-C or SIGTERM, once a checkpoint is written.
        """
        history = self.history
        with contextlib.closing(Monitor(history, logs)) as monitor:
            while not self.finished:
                if stage_spent(self.settings, history) >= 1:
                    self._begin_next_stage()
                stage, begun = self.settings.stages[history.stage], time.monotonic()
                monitor.begin_stage(self.settings)
                if stage.fits_head:
                    history.picks.append(lessons.fit_head(stage))
                    history.step += 1
                    history.seconds += time.monotonic() - begun
                    self._write()
                    monitor.say(picked(history.picks[-1]))
                    self._heed_head()
                    continue
                lesson = lessons.of(stage, history.stage)
                # A resumed stage has paid for its cached features once.
                if history.step == history.stage_start.step:
                    history.seconds = history.ready_at = history.seconds + time.monotonic() - begun
                self._teach(lesson, device, workers, monitor)

    def _teach(self, lesson: Lesson, device: Device, workers: Workers, monitor: Monitor) -> None:
        settings, history, model = self.settings, self.history, lesson.coder.model
        assign(model, self._state, "lesson/")
        with stop_requests() as stop:
            workers.begin_stage(self._model, settings, history)
            stepper = Stepper(lesson, device, settings.training.seed, history.step, self._state)
            started, next_look = time.monotonic() - history.seconds, 0.0
            while stage_spent(settings, history) < 1 and not stop.is_set():
                before, rates = self._points_due(history), self._next_rates(device)
                if workers.begin_steps(rates):
                    stop.set()
                stepper.take(rates)
                history.step += len(rates)
                history.seconds = time.monotonic() - started
                due, is_end = self._points_due(history), stage_spent(settings, history) >= 1
                # Reading the loss waits for a GPU, so most steps do not.
                if history.seconds >= next_look or due > before or is_end:
                    next_look = history.seconds + SECONDS_BETWEEN_LOOKS
                    monitor.show(self._finite(stepper.means()["loss"]))
                if due > before or is_end:
                    monitor.record(self._add_point(stepper, lesson), rates[-1])
                looks = due // POINTS_A_VALIDATION - before // POINTS_A_VALIDATION
                if lesson.validation and (looks or is_end):
                    self._validate(lesson.coder, lesson.validation)
                overdue = history.seconds - self._saved.seconds > MOST_SECONDS_UNSAVED
                if overdue or history.step % settings.training.checkpoint_steps == 0:
                    self._save(stepper, model)
            self._save(stepper, model)
            if stop.is_set():
                raise KeyboardInterrupt(f"saved step {history.step:,}; the same command resumes")

    def _heed_head(self) -> None:
        history = self.history
        if (
            self.settings.stages[history.stage].fits_head
            and history.step > history.stage_start.step
        ):
            self.settings = self._revise(self.settings, history)

    def final_model(self) -> GroupModel:
        """With the weights that were kept, and the optimiser if its stage trained the whole."""
        assign(self._model, self._state, "best/")
        stage = self.settings.stages[self.history.stage]
        if not stage.trains:
            for name, variable in state_of(compiled(self._model, stage)).items():
                if name in self._state:
                    variable.assign(self._state[name])
        return pruned(self._model)

    def _begin_next_stage(self) -> None:
        """From the weights that the stage before has kept, with a new optimiser."""
        assign(self._model, self._state, "best/")
        self._state, self.history.kept_step = {}, None
        self.history.stage_ends.append(self.history.mark)

    def _add_point(self, stepper: Stepper, lesson: Lesson) -> Point:
        stepper.catch_up()
        self.history.points.append(Point(*self.history.mark, stepper.means(True), lesson.watch()))
        return self.history.points[-1]

    def _validate(self, coder: Coder, validation: GroupedImages) -> None:
        content = self._finite(coder.encode(validation.images).content)
        trials = few_shot(content, validation.class_ids, [1], VALIDATION_GALLERIES)[1]
        if self.history.add_validation(trials.score_by_class):
            weights, frozen = named_variables(self._model, "weights"), self._frozen()
            self._state |= {
                f"best/{k}": one.numpy() for k, one in weights.items() if k not in frozen
            }

    def _next_rates(self, device: Device) -> list[float]:
        """For the steps of one call, which ends where a step is to be logged or saved."""
        settings, ahead, rates = self.settings, dataclasses.replace(self.history), []
        for _ in range(device.steps_a_call):
            rates.append(learning_rate(settings, ahead))
            ahead.step += 1
            logged = self._points_due(ahead) > self._points_due(self.history)
            saved = ahead.step % settings.training.checkpoint_steps == 0
            if logged or saved or stage_spent(settings, ahead) >= 1:
                break
        return rates

    def _points_due(self, history: History) -> int:
        """Of the curves, which have their points evenly spread over the budget."""
        return min(int(spent(self.settings, history) * CURVE_POINTS), CURVE_POINTS)

    def _frozen(self) -> set[str]:
        return frozen_in(self._model, self.settings.stages[self.history.stage])

    def _save(self, stepper: Stepper, trained: GroupModel) -> None:
        if self.history.step > self._saved.step:
            stepper.catch_up()
            shared, own = set(map(id, self._variables.values())), named_variables(trained).items()
            self._state |= {f"lesson/{k}": one.numpy() for k, one in own if id(one) not in shared}
            self._state |= stepper.optimizer_state()
            self._write()

    def _write(self) -> None:
        weights = {f"model/{name}": one.numpy() for name, one in self._variables.items()}
        tensors = {name: self._finite(one) for name, one in (weights | self._state).items()}
        self._checkpoints.save(self.history, tensors, {f"model/{name}" for name in self._frozen()})
        self._saved = self.history.mark

    def _finite(self, values: Any) -> Any:
        if np.isfinite(values).all():
            return values
        remedy = "Start again with"
        if self._saved.step:
            remedy = (
                f"The checkpoint of step {self._saved.step:,} is kept: go on from it with "
                "--init_from,"
            )
        raise DivergedError(
            f"The loss turned NaN or infinite by step {self.history.step:,}. {remedy} a new "
            "--run_dir and a lower --learning_rate."
        )

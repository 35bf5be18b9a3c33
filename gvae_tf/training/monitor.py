"""Shows a run's progress on the terminal and in TensorBoard."""

import sys
import time
from pathlib import Path

import tensorflow as tf
from tqdm import tqdm

from gvae_tf.config import Run
from gvae_tf.config.training import SCRATCH_PART
from gvae_tf.files import plain
from gvae_tf.training.history import History, Point
from gvae_tf.training.schedule import spent

SECONDS_BETWEEN_LOG_LINES = 15


class Monitor:
    """A bar on a terminal; a line now and then where the output goes to a file."""

    def __init__(self, history: History, logs: Path) -> None:
        self._history = history
        logs.mkdir(parents=True, exist_ok=True)
        self._writer = tf.summary.create_file_writer(str(plain(logs)))
        self._bar = tqdm(total=1.0, bar_format="{percentage:3.0f}% |{bar:12}| {desc}", disable=None)
        self._last_line = -float("inf")

    def begin_stage(self, settings: Run) -> None:
        self._settings, self._start, self._compiled = settings, self._history.mark, False
        if trains := settings.stages[self._history.stage].trains:
            parts = " and the ".join(trains.replace("_", " ").split(","))
            parts = parts.replace(SCRATCH_PART, "small network")
            self.say(f"Stage {self._history.stage + 1} trains the {parts}.")

    def say(self, line: str) -> None:
        tqdm.write(line, sys.stdout)
        sys.stdout.flush()

    def show(self, loss: float) -> None:
        settings, history, start = self._settings, self._history, self._start
        share = min(1.0, spent(settings, history))
        if not self._compiled and share < 1:
            # The first step compiles, so speed and time left are measured from its end.
            self._start, self._compiled = history.mark, True
            return
        seconds = history.seconds - start.seconds
        speed = (history.step - start.step) * settings.stages[history.stage].images_a_step / seconds
        left = tqdm.format_interval(
            share < 1 and seconds * (1 - share) / (share - spent(settings, start))
        )
        status = f"step {history.step:,}, loss {loss:,.1f}, {speed:,.0f} images/s, {left} left"
        if not self._bar.disable:
            self._bar.n = share
            self._bar.set_description_str(status)
        elif share == 1 or time.monotonic() - self._last_line > SECONDS_BETWEEN_LOG_LINES:
            self._last_line = time.monotonic()
            print(f"{share:4.0%} {status}", file=sys.stderr, flush=True)

    def record(self, point: Point, learning_rate: float) -> None:
        with self._writer.as_default(step=point.step):
            tf.summary.scalar("learning_rate", learning_rate)
            for name, value in point.terms.items():
                tf.summary.scalar(name, value)
            for code, count in point.effective_dims.by_code().items():
                tf.summary.scalar(f"effective_dims/{code}", count)

    def close(self) -> None:
        self._bar.close()
        self._writer.close()

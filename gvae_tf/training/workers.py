"""How the chief leads the other workers. They decide nothing, and read no file of the run."""

import contextlib
import dataclasses
import enum
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from gvae_tf.config import Run
from gvae_tf.config.training import MOST_STEPS_A_CALL
from gvae_tf.errors import UserError
from gvae_tf.files import with_paths_as_json, with_paths_from_json
from gvae_tf.models import GroupModel
from gvae_tf.training.cluster import Cluster
from gvae_tf.training.history import History
from gvae_tf.training.stepper import Stepper


class Order(enum.IntEnum):
    BEGIN_STAGE = 1
    STEPS = 2
    FINISHED = 3
    STOPPED = 4
    FAILED = 5


class Exchange(NamedTuple):
    order: Order
    rates: list[float]
    stop_wanted: bool


@dataclasses.dataclass(frozen=True)
class Start:
    settings: dict[str, Any]
    fingerprint: str
    model_config: dict[str, Any]
    history: History


class Workers:
    """All that training knows of other machines. Where there are none, it does nothing.

    Each worker's `settings`, and the `fingerprint` of its data, must be those of the chief.
    """

    def __init__(self, cluster: Cluster, settings: Run) -> None:
        self._cluster, self._settings, self.fingerprint = cluster, settings, ""

    @contextlib.contextmanager
    def leading(self) -> Iterator[None]:
        """Keeps the workers until the chief is done, since one that leaves would end the others."""
        with self._losses_named():
            try:
                yield
            except (UserError, OSError, KeyboardInterrupt) as error:
                self._tell(Order.STOPPED if isinstance(error, KeyboardInterrupt) else Order.FAILED)
                raise
            self._tell(Order.FINISHED)

    def begin_stage(self, model: GroupModel, settings: Run, history: History) -> None:
        """Before the chief makes its `Stepper`."""
        if self._cluster.workers > 1:
            self._tell(Order.BEGIN_STAGE)
            start = Start(settings.values(), self.fingerprint, model.get_config(), history)
            self._cluster.chiefs_bytes(with_paths_as_json(start).encode())
            self._check_agreement(agrees=True)

    def begin_steps(self, rates: Sequence[float]) -> bool:
        """Before the chief takes them. True once any other worker has been asked to stop."""
        return self._tell(Order.STEPS, rates)

    def follow(self, stepper_of: Callable[[dict[str, Any], Run, History], Stepper]) -> None:
        """What a worker other than the chief does, until the chief is done."""
        cluster = self._cluster
        print(f"Worker {cluster.worker} of {cluster.workers} follows the chief.", flush=True)
        with self._losses_named(), stop_requests() as stop:
            while (told := self._exchange([0, stop.is_set()])).order <= Order.STEPS:
                if told.order == Order.BEGIN_STAGE:
                    start, chiefs = self._agreed_start()
                    stepper = stepper_of(start.model_config, chiefs, start.history)
                else:
                    stepper.take(told.rates)
        if told.order == Order.STOPPED:
            raise KeyboardInterrupt("the same command resumes")
        if told.order == Order.FAILED:
            raise UserError("The chief has failed: its own output says why.")

    def _agreed_start(self) -> tuple[Start, Run]:
        start, own = with_paths_from_json(Start, self._cluster.chiefs_bytes()), self._settings
        chiefs = Run.of(start.settings, type(own.model_options))
        own = own.continuing(chiefs, ["stages"])
        try:
            self._check_agreement(
                self.fingerprint == start.fingerprint and not chiefs.conflicts(own)
            )
        except UserError:
            # The chief tells of its failure too.
            self._exchange([0, 0])
            raise
        return start, chiefs

    def _check_agreement(self, agrees: bool) -> None:
        if self._cluster.total(float(not agrees)):
            raise UserError("A worker has other flags or data than the chief: give all the same.")

    def _tell(self, order: Order, rates: Sequence[float] = ()) -> bool:
        alone = self._cluster.workers == 1
        return not alone and self._exchange([order, 0, len(rates), *rates]).stop_wanted

    def _exchange(self, values: Sequence[float]) -> Exchange:
        message = np.pad(np.array(values, np.float32), (0, 3 + MOST_STEPS_A_CALL - len(values)))
        order, stops, count, *rates = self._cluster.total(message).numpy().tolist()
        return Exchange(Order(order), rates[: int(count)], stops > 0)

    @contextlib.contextmanager
    def _losses_named(self) -> Iterator[None]:
        lost = tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError
        try:
            yield
        except lost as error:
            if self._cluster.workers == 1:
                raise
            raise UserError(
                "A worker is lost: start all of them again, and the run resumes."
            ) from error


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Turns Ctrl-C and SIGTERM into a request that can be honoured between steps."""
    requested = threading.Event()
    in_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    previous = {number: signal.signal(number, lambda *_: requested.set()) for number in signals}
    try:
        yield requested
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)

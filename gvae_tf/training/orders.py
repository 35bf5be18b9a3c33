"""How the chief leads the other workers. They decide nothing, and read no file of the run."""

import contextlib
import dataclasses
import enum
from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow as tf

from gvae_tf.errors import UserError
from gvae_tf.training.cluster import Cluster

MOST_STEPS_A_CALL = 256


class Kind(enum.IntEnum):
    START = 1
    STEPS = 2
    FINISHED = 3
    STOPPED = 4
    FAILED = 5


@dataclasses.dataclass(frozen=True)
class Order:
    """`stop_wanted` is true once any worker has been asked to stop."""

    kind: Kind
    rates: list[float]
    stop_wanted: bool


def give(cluster: Cluster, kind: Kind, rates: Sequence[float] = ()) -> Order:
    if cluster.workers == 1:
        return Order(kind, list(rates), False)
    return _exchange(cluster, [kind, 0, len(rates), *rates])


def wait_for(cluster: Cluster, stop_wanted: bool) -> Order:
    return _exchange(cluster, [0, stop_wanted])


@contextlib.contextmanager
def leading(cluster: Cluster) -> Iterator[None]:
    """Keeps the workers until the chief is done, since one that leaves would end the others."""
    with losses_named(cluster):
        try:
            yield
        except (UserError, OSError, KeyboardInterrupt) as error:
            give(cluster, Kind.STOPPED if isinstance(error, KeyboardInterrupt) else Kind.FAILED)
            raise
        give(cluster, Kind.FINISHED)


@contextlib.contextmanager
def losses_named(cluster: Cluster) -> Iterator[None]:
    try:
        yield
    except (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError) as error:
        if cluster.workers == 1:
            raise
        raise UserError(
            "A worker is lost: start all of them again, and the run resumes."
        ) from error


def _exchange(cluster: Cluster, values: Sequence[float]) -> Order:
    message = np.pad(np.array(values, np.float32), (0, 3 + MOST_STEPS_A_CALL - len(values)))
    kind, stops, count, *rates = cluster.total(message).numpy().tolist()
    return Order(Kind(kind), rates[: int(count)], stops > 0)

"""The devices that share a step, on this machine and on those that TF_CONFIG names."""

import functools
import json
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from gvae_tf.errors import UserError


class Cluster:
    """With several workers, each must call `total` and `chiefs_bytes` when the others do.

    Attributes:
        worker: this machine's number. The chief's is 0.
    """

    def __init__(self, strategy: tf.distribute.Strategy, worker: int = 0) -> None:
        self.strategy, self.worker = strategy, worker
        self.replicas = strategy.num_replicas_in_sync
        self.local_replicas = len(strategy.extended.worker_devices) if self.replicas > 1 else 1
        self.workers = self.replicas // self.local_replicas

    def by_replica(self, value_of: Callable[[int], Any]) -> Any:
        """`value_of` gets a replica's number on this machine."""
        return self.strategy.experimental_distribute_values_from_function(
            lambda context: value_of(context.replica_id_in_sync_group % self.local_replicas)
        )

    def total(self, value: Any) -> tf.Tensor:
        """The sum of the workers' values."""
        value = tf.convert_to_tensor(value)
        if self.workers == 1:
            return value
        shares = self.by_replica(lambda replica: tf.zeros_like(value) if replica else value)
        return self.strategy.reduce("SUM", shares, axis=None)

    def chiefs(self, value: Any) -> tf.Tensor:
        return self.total(tf.zeros_like(value) if self.worker else value)

    def chiefs_bytes(self, data: bytes = b"") -> bytes:
        padded = data.ljust(int(self.chiefs(np.int64(len(data)))))
        return bytes(self.chiefs(np.frombuffer(padded, np.uint8).astype(np.int64)).numpy().tolist())


def join_cluster(devices: Sequence[str]) -> Cluster:
    """Of `devices`, unless TF_CONFIG names several workers. Then it waits for all of them."""
    if named_workers() > 1:
        return _of_workers()
    return _of_devices(*devices) if len(devices) > 1 else Cluster(tf.distribute.get_strategy())


def named_workers() -> int:
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        jobs = tf.train.ClusterSpec(config.get("cluster", {})).as_dict()
        if jobs:
            jobs[config["task"]["type"]][int(config["task"]["index"])]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(
            "TF_CONFIG must be JSON with a cluster, and a task that is in it: see docs/devices.md."
        ) from error
    if others := jobs.keys() - {"chief", "worker"}:
        raise UserError(f"TF_CONFIG has the job {min(others)}: name a chief and workers alone.")
    return sum(map(len, jobs.values()))


# The collective operations of a second strategy would clash with those of the first.
@functools.cache
def _of_devices(*devices: str) -> Cluster:
    # The strategy would read it, and fails on an empty one.
    os.environ.pop("TF_CONFIG", None)
    return Cluster(tf.distribute.MirroredStrategy(devices))


@functools.cache
def _of_workers() -> Cluster:
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    task = strategy.cluster_resolver
    has_chief = "chief" in task.cluster_spec().jobs
    return Cluster(strategy, task.task_id + (has_chief and task.task_type == "worker"))

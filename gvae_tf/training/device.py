"""Chooses where and how the step runs."""

import contextlib
import dataclasses
import os

import tensorflow as tf


@dataclasses.dataclass(frozen=True)
class Device:
    description: str
    use_xla: bool


def choose_device() -> Device:
    """The first GPU with XLA, or else the CPU without it: there XLA is slower than oneDNN."""
    gpus = tf.config.list_physical_devices("GPU")
    if not gpus:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        kernels = " with oneDNN" if os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1" else ""
        return Device(f"CPU, {cores} core{'s' * (cores != 1)}{kernels}", use_xla=False)
    # A program that has already used the GPU has fixed its own way of taking memory.
    with contextlib.suppress(RuntimeError):
        for gpu in gpus:
            tf.config.experimental.set_memory_growth(gpu, True)
    name = tf.config.experimental.get_device_details(gpus[0]).get("device_name", gpus[0].name)
    return Device(f"GPU, {name} with XLA", use_xla=True)

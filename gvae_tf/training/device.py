"""Chooses where and how the step runs."""

import contextlib
import dataclasses
import math
import os
import shutil
import subprocess
from collections.abc import Iterable

import tensorflow as tf

from gvae_tf.config import Run
from gvae_tf.errors import UserError
from gvae_tf.threads import cores
from gvae_tf.training.cluster import Cluster, join_cluster, named_workers

GPU_STEPS_A_CALL = 16
# Older GPUs have float16 alone, whose range a sum over all pixels overflows.
FIRST_WITH_BFLOAT16 = (8, 0)


@dataclasses.dataclass(frozen=True)
class Device:
    hardware: str
    cluster: Cluster
    use_xla: bool
    precision: str
    steps_a_call: int

    @property
    def is_gpu(self) -> bool:
        return self.hardware.startswith("GPU")

    @property
    def description(self) -> str:
        replicas, workers = self.cluster.replicas, self.cluster.workers
        parts = {
            self.hardware: True,
            "XLA": self.use_xla,
            self.precision: self.precision != "float32",
            f"{replicas} replicas" + f" on {workers} workers" * (workers > 1): replicas > 1,
        }
        return ", ".join(part for part, holds in parts.items() if holds)


def take_gpu_memory_as_needed() -> None:
    """TensorFlow would take nearly all of it at its first operation."""
    # A program that has used the GPU, or divided it, has fixed its own way of taking memory.
    with contextlib.suppress(RuntimeError, ValueError):
        for gpu in tf.config.list_physical_devices("GPU"):
            tf.config.experimental.set_memory_growth(gpu, True)


def choose_device(settings: Run) -> Device:
    """GPUs, or else the CPU, where XLA is slower than oneDNN. `settings` override each choice."""
    take_gpu_memory_as_needed()
    gpus = tf.config.list_physical_devices("GPU")
    details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
    cluster = join_cluster(_local_devices(settings, len(gpus)))
    check_shared_evenly(settings, cluster)
    alone = cluster.replicas == 1
    if settings.device.compiler == "xla" and not alone:
        raise UserError("XLA cannot compile a step that replicas share: leave out --compiler.")
    modern = gpus and all(d.get("compute_capability", ()) >= FIRST_WITH_BFLOAT16 for d in details)
    return Device(
        hardware=f"GPU, {details[0].get('device_name', gpus[0].name)}" if gpus else _cpu(),
        cluster=cluster,
        use_xla=settings.device.compiler == "xla"
        if settings.device.compiler
        else bool(gpus) and alone,
        precision=settings.device.precision or ("mixed_bfloat16" if modern else "float32"),
        steps_a_call=settings.device.steps_a_call or (GPU_STEPS_A_CALL if gpus else 1),
    )


def check_shared_evenly(settings: Run, cluster: Cluster) -> None:
    if any(stage.batch_size % cluster.replicas for stage in settings.stages):
        raise UserError(
            f"{cluster.replicas} replicas share a step: give a --batch_size that is a multiple."
        )


def share_cores(runs: Iterable[Run]) -> None:
    """Sets the threads of the whole process, so it is for commands, before TensorFlow's first work.

    Where an encoder has two branches of small operations, a core for each branch is quicker than
    two for each operation. A run that spends most of its time on the unet decoder has large ones.
    """
    chosen = "TF_NUM_INTRAOP_THREADS" in os.environ
    if cores() == 2 and all(map(_has_two_branches, runs)) and not chosen:
        with contextlib.suppress(RuntimeError):
            tf.config.threading.set_intra_op_parallelism_threads(1)


def _has_two_branches(run: Run) -> bool:
    plans_unet = run.draws and run.model_options.CONTENT_FIRST and not run.training.stages
    mostly_unet = (run.sees_pictures or plans_unet) and not run.pretrained.is_used
    return getattr(run.encoder_options, "HAS_TWO_BRANCHES", False) and not mostly_unet


def unused_gpu_note() -> list[str]:
    """A line if NVIDIA's driver has a GPU that TensorFlow cannot use, and the user did not hide."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden or tf.config.list_physical_devices("GPU") or not shutil.which("nvidia-smi"):
        return []
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        if subprocess.check_output(["nvidia-smi", "-L"], timeout=10).startswith(b"GPU"):
            return [
                'This machine has a GPU that TensorFlow cannot use: pip install ".[gpu]" brings '
                "CUDA, and TF_CPP_MIN_LOG_LEVEL=0 shows what is missing."
            ]
    return []


def _local_devices(settings: Run, gpus: int) -> list[str]:
    if settings.device.replicas and named_workers() > 1:
        raise UserError("Under TF_CONFIG each worker uses all its GPUs: leave out --replicas.")
    groups = math.gcd(*(stage.batch_size for stage in settings.stages))
    sharing = [count for count in range(1, gpus + 1) if groups % count == 0]
    count, kind = settings.device.replicas or max(sharing, default=1), "GPU" if gpus else "CPU"
    if count > 1 and not gpus:
        with contextlib.suppress(RuntimeError):
            tf.config.set_logical_device_configuration(
                tf.config.list_physical_devices(kind)[0],
                [tf.config.LogicalDeviceConfiguration()] * count,
            )
    if count > 1 and count > (found := gpus or len(tf.config.list_logical_devices(kind))):
        raise UserError(f"TensorFlow has {found} {kind} devices: lower --replicas.")
    return [f"{kind}:{index}" for index in range(count)]


def _cpu() -> str:
    kernels = " with oneDNN" if os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1" else ""
    return f"CPU, {cores()} core{'s' * (cores() != 1)}{kernels}"

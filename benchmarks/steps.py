"""Our training step, input included, in turns with the same networks in PyTorch."""

import math
import statistics
import time
from collections.abc import Iterator

import keras
import tensorflow as tf

from benchmarks.measuring import TUNED_ALLOCATOR, median_seconds, pytorch_step, table, with_range
from benchmarks.training import PAPER, Training
from gvae_tf.threads import cores

TURNS, GROUPS, PEAK_SIDE, INPUT_BATCHES = 9, 20, 2048, 200
# The flags, and the steps of one turn.
NETWORKS = {"paper": (PAPER, 10), "fast": (("--flagfile=lpc.flags",), 150)}


def measure(data_dir: str, torch_python: str) -> str:
    header = (
        "networks",
        "images/s",
        "PyTorch's",
        "ratio",
        "ratio to PyTorch tuned",
        "GFLOP an image",
        "of the peak",
        "input",
    )
    return table(header, [_row(networks, data_dir, torch_python) for networks in NETWORKS])


def _row(networks: str, data_dir: str, torch_python: str) -> list[str]:
    flags, steps = NETWORKS[networks]
    run = Training(*flags, f"--data_dir={data_dir}", f"--batch_size={GROUPS}")
    images = run.settings.batches.images_a_step
    ours: list[float] = []
    plain, tuned, peaks = [], [], []

    def theirs(environment: dict[str, str]) -> float:
        return pytorch_step(torch_python, networks, steps, environment).speed

    def ratio(others: list[float]) -> str:
        return with_range([one / other for one, other in zip(ours, others, strict=True)], 2)

    for _ in range(TURNS):
        plain.append(theirs({}))
        ours.append(images / median_seconds(lambda: run.step(1e-3), steps))
        peaks.append(peak_speed())
        tuned.append(theirs(TUNED_ALLOCATOR))
    speed, peak = statistics.median(ours), statistics.median(peaks)
    operations = sum(sum(_operations(network)) for network in run.model.networks)
    return [
        f"`{networks}`",
        f"{speed:,.0f}",
        f"{statistics.median(plain):,.0f}",
        ratio(plain),
        ratio(tuned),
        f"{operations / 1e9:.3g}",
        f"{speed * operations / peak:.0%} of {peak / 1e9:.0f} GFLOP/s",
        f"{_input_seconds(run) * speed / images:.1%}",
    ]


def peak_speed() -> float:
    """Operations a second in large matrix products, one for each core if each has one thread."""
    count = cores() if tf.config.threading.get_intra_op_parallelism_threads() == 1 else 1
    matrices = [tf.random.normal((PEAK_SIDE, PEAK_SIDE)) for _ in range(count)]
    products = tf.function(lambda given: [one @ one for one in given], autograph=False)
    return 2 * count * PEAK_SIDE**3 / median_seconds(lambda: products(matrices), 10)


def _input_seconds(run: Training) -> float:
    """Of processor time for a batch, on all threads."""
    start = time.process_time()
    for _ in range(INPUT_BATCHES):
        next(run.steps.batches)
    return (time.process_time() - start) / INPUT_BATCHES


def _operations(network: keras.Model) -> Iterator[int]:
    """Of each kernel's products for one image: forwards, for the kernel's gradient, and for the
    input's gradient unless the input is the image."""
    trained: set[int] = set()
    for operation in network.operations:
        inputs, outputs = (keras.tree.flatten(side) for side in (operation.input, operation.output))
        needs_gradient = network.name == "decoder" or any(id(one) in trained for one in inputs)
        if hasattr(operation, "kernel"):
            transposed = isinstance(operation, keras.layers.Conv2DTranspose)
            cells = math.prod((inputs if transposed else outputs)[0].shape[1:-1])
            yield 2 * (2 + needs_gradient) * cells * math.prod(operation.kernel.shape)
        if needs_gradient or hasattr(operation, "kernel"):
            trained.update(map(id, outputs))

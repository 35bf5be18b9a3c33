"""Runs a step that `write` stored on JAX's first device: its losses, and its images a second.

python -m benchmarks.stablehlo.run STEP.npz STEPS
"""

import sys
import time
from typing import Any

import jax
import jax.extend
import numpy as np


def main(path: str, steps: int) -> None:
    jax.config.update("jax_enable_x64", True)
    stored, device = np.load(path), jax.devices()[0]
    step = device.client.compile_and_load(stored["module"].item().decode(), [device])
    count = sum(name.startswith("input_") for name in stored)
    arguments = int(stored["arguments"])
    inputs = [jax.device_put(stored[f"input_{index}"], device) for index in range(count)]

    def take() -> Any:
        loss, *variables = step.execute(inputs)
        inputs[arguments:] = variables
        return loss

    print(f"{device.device_kind}: {[float(take()) for _ in stored['losses']]}")
    print(f"TensorFlow: {stored['losses'].tolist()}")
    start = time.perf_counter()
    jax.block_until_ready([take() for _ in range(steps)])
    print(f"{steps * stored['images'] / (time.perf_counter() - start):.1f}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))

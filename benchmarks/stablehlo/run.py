"""Trains a job that `write` stored on JAX's first device, and prints each stage's speed.

python -m benchmarks.stablehlo.run JOB.json RESULT.npz
"""

import json
import re
import sys
import time
from typing import Any

import jax
import jax.extend
import numpy as np

from benchmarks.stablehlo.job import Job, StageJob

ARGUMENTS = 3
# A stage's losses are the means over this last share of its calls.
LAST_SHARE = 0.02


def main(path: str, result: str) -> None:
    jax.config.update("jax_enable_x64", True)
    job, device = Job(path), jax.devices()[0]
    weights: dict[str, Any] = {}
    stages: list[dict[str, Any]] = []
    for stage in job.read():
        stages.append(_train(job, stage, sum(one["steps"] for one in stages), weights, device))
    about: Any = json.dumps({"device": device.device_kind, "stages": stages})
    np.savez(result, about=about, **weights)


def _train(
    job: Job, stage: StageJob, first_step: int, weights: dict[str, Any], device: Any
) -> dict[str, Any]:
    """Starts from `weights` where they have a variable, and adds to them those that it changes."""
    module, rates = job.get(stage.module).tobytes().decode(), job.get(stage.rates)
    compiled, changed = device.client.compile_and_load(module, [device]), _changed(module)
    earlier = {place: weights[name] for name, place in stage.weights.items() if name in weights}
    variables = [
        jax.device_put(earlier[place] if place in earlier else job.get(name), device)
        for place, name in enumerate(stage.variables)
    ]
    starts, seconds = range(0, len(rates), stage.steps_a_call), []
    for start in starts:
        begun, some = time.perf_counter(), rates[start : start + stage.steps_a_call]
        if start == starts[int(len(starts) * (1 - LAST_SHARE))]:
            variables[stage.sums] *= 0
        padded = np.pad(some, (0, stage.steps_a_call - len(some)))
        given = jax.device_put([np.int64(first_step + start), np.int64(len(some)), padded], device)
        outputs = jax.block_until_ready(compiled.execute([*given, *variables]))
        for output, place in changed.items():
            variables[place] = outputs[output]
        seconds.append(time.perf_counter() - begun)
    trained = {name: place for name, place in stage.weights.items() if place in changed.values()}
    weights |= {name: np.asarray(variables[place]) for name, place in trained.items()}
    *sums, count = np.asarray(variables[stage.sums]).tolist()
    terms = {name: value / count for name, value in zip(stage.terms, sums, strict=True)}
    speed = stage.images_a_step * stage.steps_a_call / np.median(seconds)
    print(f"{job.path.stem}: {len(rates)} steps, {speed:,.0f} images/s, loss {terms['loss']:.6g}")
    return {"steps": len(rates), "seconds": sum(seconds), "terms": terms}


def _changed(module: str) -> dict[int, int]:
    """For each output, the place of the variable whose next value it is."""
    aliases = re.findall(
        r"parameter_number = (\d+) : i64}, output_index = array<i64: (\d+)>", module
    )
    return {int(output): int(argument) - ARGUMENTS for argument, output in aliases}


if __name__ == "__main__":
    main(*sys.argv[1:])

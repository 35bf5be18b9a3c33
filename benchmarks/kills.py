"""Kills a run with SIGKILL at random moments, and compares its end with an unbroken run's.

python -m benchmarks.kills KILLS FLAGS_OF_LAUNCH_TRAIN...
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tensorflow as tf

# The line that opens each stage, and the seconds after it within which a kill falls.
STAGES = {"Preparing": 1.0, "Training": 6.0, "100%": 5.0, "Scoring": 4.0}


def start(folder: Path, flags: list[str]) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-m", "launch.train", *flags, f"--run_dir={folder / 'run'}"],
        env={**os.environ, "TFDS_DATA_DIR": str(folder / "data")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(folder: Path, flags: list[str]) -> dict[str, object]:
    process = start(folder, flags)
    output, _ = process.communicate()
    if process.returncode:
        sys.exit(output)
    reader = tf.train.load_checkpoint(str(folder / "run" / "checkpoints"))
    names = reader.get_variable_to_shape_map()
    return {n: reader.get_tensor(n) for n in names if n.startswith(("model", "optimizer", "best"))}


def kill_in(stage: str, folder: Path, flags: list[str]) -> None:
    """If an earlier attempt got past `stage`, in the first later one."""
    later = list(STAGES)[list(STAGES).index(stage) :]
    with start(folder, flags) as process:
        assert process.stdout is not None
        for line in process.stdout:
            if reached := next((name for name in later if line.startswith(name)), None):
                time.sleep(delay := random.uniform(0, STAGES[reached]))
                process.kill()
                print(f"Killed {delay:.2f} s after: {line.strip()[:100]}", flush=True)
                break
    if process.returncode >= 0:
        sys.exit(f"The run ended by itself, with {process.returncode}: {line}")


def main(kills: int, flags: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        unbroken, broken = Path(scratch, "unbroken"), Path(scratch, "broken")
        expected = finish(unbroken, flags)
        for stage in sorted(
            random.choices(list(STAGES), [1, 6, 2, 1], k=kills), key=list(STAGES).index
        ):
            kill_in(stage, broken, flags)
        np.testing.assert_equal(finish(broken, flags), expected)
        tf.saved_model.load(str(max((broken / "run" / "saved_model").iterdir())))
        leftovers = [
            path for path in broken.rglob("*") if "partial" in path.name or "_temp" in path.name
        ]
    print(f"After {kills} kills, all {len(expected)} tensors are equal. Left over: {leftovers}")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])

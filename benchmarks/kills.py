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

# A word of the line that opens each stage, the seconds after it within which a kill falls, and how
# often the stage is chosen.
STAGES = {
    "Preparing": (0.3, 1),
    "Training": (2, 1),
    "% step": (3, 6),
    "100%": (5, 3),
    "Scoring": (4, 1),
}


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


def kill(folder: Path, flags: list[str]) -> bool:
    """In a random stage, or the next that is still to do. False if the run ended first."""
    (stage,) = random.choices(list(STAGES), [weight for _, weight in STAGES.values()])
    later = list(STAGES)[list(STAGES).index(stage) :]
    with start(folder, flags) as process:
        for line in process.stdout or ():
            if reached := [word for word in later if word in line]:
                time.sleep(delay := random.uniform(0, STAGES[reached[-1]][0]))
                process.kill()
                print(f"{delay:.2f} s after: {line.strip()[:100]}", flush=True)
                break
    if process.returncode > 0:
        sys.exit(f"The run broke: {line}")
    return process.returncode < 0


def main(kills: int, flags: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        expected, done = finish(Path(scratch, "unbroken"), flags), 0
        while done < kills:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            while done < kills and kill(folder, flags):
                done += 1
            np.testing.assert_equal(finish(folder, flags), expected)
            for version in (folder / "run" / "saved_model").iterdir():
                tf.saved_model.load(str(version))
            left = [*folder.rglob("*partial*"), *folder.rglob("*temp*")]
            print(f"After {done} kills, all {len(expected)} tensors are equal. Left over: {left}")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])

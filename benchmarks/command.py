"""What `launch.train` takes around the training, on LPC sprites that are already prepared."""

import functools
import os
import subprocess
import sys
import tempfile
import time

from benchmarks.measuring import median_seconds, table
from gvae_tf import data

TRAIN = (sys.executable, "-m", "launch.train")


def measure(data_dir: str) -> str:
    data.prepared("lpc_sprites", data_dir)
    help_seconds, error_seconds = (
        median_seconds(functools.partial(subprocess.run, [*TRAIN, flag], capture_output=True), 5)
        for flag in ("--help", "--steps=many")
    )
    header = "model", "to the first progress line", "scores, report and export", "peak memory"
    rows = [_row(model, data_dir) for model in ("gvae", "contrastive_gvae")]
    quick = f"`--help` takes {help_seconds:.2f} s, and a bad flag {error_seconds:.2f} s."
    return f"{table(header, rows)}\n\n{quick}"


def _row(model: str, data_dir: str) -> list[str]:
    with tempfile.TemporaryDirectory() as run_dir:
        flags = (
            "--flagfile=lpc.flags",
            f"--data_dir={data_dir}",
            f"--model={model}",
            "--minutes=0.5",
        )
        start = time.monotonic()
        process = subprocess.Popen(
            [*TRAIN, *flags, f"--run_dir={run_dir}"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        progress = [time.monotonic() for line in process.stderr or () if b"images/s" in line]
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(status, process.args)
        first, rest = progress[0] - start, time.monotonic() - progress[-1]
    return [f"`{model}`", f"{first:.0f} s", f"{rest:.0f} s", f"{usage.ru_maxrss / 2**20:.1f} GiB"]

"""Trains on a folder of the LPC sprites, and on one of ten times as many files.

    python -m benchmarks.streaming DIR/lpc SCRATCH

It needs Linux, and 15 GB in SCRATCH. The larger data is dropped from the page cache every second,
so it is read from the disk even on a machine that could hold it.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PIL import Image

from gvae_tf import data

COPIES = 10


def write_folders(source: str, once: Path, tenfold: Path) -> None:
    dataset = data.open_dataset("lpc_sprites", source)
    sprites = dataset.read(dataset.splits)
    for index, name in enumerate(sprites.labels()):
        path = once / name / f"{index}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(sprites.images[index]).save(path, compress_level=1)
    for group, copy in itertools.product(once.iterdir(), range(COPIES)):
        shutil.copytree(group, tenfold / group.name / str(copy), copy_function=os.link)


def train(folder: Path, cold: bool, *flags: str) -> tuple[float, float]:
    """Images a second, and the peak memory in GiB."""
    run, prepared = folder.with_suffix(".run"), folder.with_suffix(".prepared")
    command = [sys.executable, "-m", "launch.train", "--flagfile=folder.flags", "--minutes=1"]
    command += ["--trunk=none", "--stages=share=1"]
    process = subprocess.Popen(
        [*command, f"--data_dir={folder}", f"--run_dir={run}", *flags],
        env={**os.environ, "TFDS_DATA_DIR": str(prepared)},
    )
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        time.sleep(1)
        for about in prepared.glob("*/*/*/*/about.json") if cold else ():
            with about.with_name("rows").open("rb") as rows:
                os.posix_fadvise(rows.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    speed = json.loads((run / "metrics.json").read_text())["images_per_second"]
    return speed, ended[2].ru_maxrss / 2**20


def main(source: str, scratch: Path) -> None:
    once, tenfold = scratch / "once", scratch / "tenfold"
    if not tenfold.exists():
        # In a process of its own, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_folders, source, once, tenfold).result()
    large, large_peak = train(tenfold, True, "--group_depth=1")
    small, small_peak = train(once, False)
    print(f"Peak memory: {small_peak:.2f} GiB, and {large_peak:.2f} GiB at ten times the size.")
    print(f"Throughput at ten times the size: {large / small:.2f} of {small:,.0f} images a second.")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))

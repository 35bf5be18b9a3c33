"""`launch.embed` in turns with the usual PyTorch script, each from its start to its file.

    python -m benchmarks.embedding RUN FOLDER [TORCH_PYTHON [TURNS]]

FOLDER has a folder of pictures for each class.
"""

import functools
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from timeit import timeit

from benchmarks.measuring import with_range


def main(run: str, folder: str, torch_python: str = sys.executable, turns: str = "3") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        flags = f"--run_dir={run}", f"--input={folder}", f"--output={scratch}/codes.npz"
        ours = [sys.executable, "-m", "launch.embed", *flags]
        theirs = [torch_python, "-m", "benchmarks.pytorch.embedding", folder, f"{scratch}/codes"]
        call = functools.partial(subprocess.check_output, stderr=subprocess.STDOUT)
        pairs = [
            [timeit(functools.partial(call, command), number=1) for command in (ours, theirs)]
            for _ in range(int(turns))
        ]
    count = len([*Path(folder).glob("*/*")])
    speeds = (count / statistics.median(seconds) for seconds in zip(*pairs, strict=True))
    print("{:,} pictures: {:.1f} a second, against {:.1f}.".format(count, *speeds))
    print(f"Ratio: {with_range([other / own for own, other in pairs], 2)}")


if __name__ == "__main__":
    main(*sys.argv[1:])

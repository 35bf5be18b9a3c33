"""Trains on two workers, kills the second after nine steps, and starts both again.

unshare -rn python two_workers.py FOLDER FLAGS...: TensorFlow listens on every interface, so this
runs in a network of its own, which has only loopback. It prints what happened, as JSON.
"""

import fcntl
import gc
import importlib
import itertools
import json
import os
import runpy
import shutil
import signal
import socket
import struct
import sys
from pathlib import Path

SET_INTERFACE_FLAGS, UP_AND_RUNNING = 0x8914, 0x41
ADDRESSES = ["127.0.0.1:2222", "127.0.0.1:2223"]
SECONDS = 240


def be_killed_after(steps):
    from gvae_tf.training.stepper import Stepper

    real, taken = Stepper.take, itertools.count()

    def take(self, rates):
        if next(taken) == steps:
            signal.raise_signal(signal.SIGKILL)
        real(self, rates)

    Stepper.take = take


def work(index, folder, flags):
    """Becomes `python -m launch.train`, and ends as that does."""
    signal.alarm(SECONDS)
    with (folder / f"{index}.txt").open("w") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    config = {"cluster": {"worker": ADDRESSES}, "task": {"type": "worker", "index": index}}
    os.environ["TF_CONFIG"] = json.dumps(config)
    sys.argv[1:] = [*flags, f"--run_dir={folder / str(index)}"]
    runpy.run_module("launch.train", run_name="__main__")
    sys.exit()


def ends(folder, flags, killed_after=None):
    """Each worker's output and exit status."""
    workers = []
    for index in range(2):
        if not (worker := os.fork()):
            if index and killed_after:
                be_killed_after(killed_after)
            work(index, folder, flags)
        workers.append(worker)
    statuses = [os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]) for worker in workers]
    return [((folder / f"{index}.txt").read_text(), statuses[index]) for index in range(2)]


def main(folder, flags):
    # The four workers share one import, which starts none of TensorFlow's threads.
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    importlib.import_module("gvae_tf.pipeline")
    gc.freeze()
    broken = ends(folder, flags, killed_after=9)
    if (folder / "0").exists():
        shutil.copytree(folder / "0", folder / "at_the_kill")
    print(json.dumps({"broken": broken, "resumed": ends(folder, flags)}))


if __name__ == "__main__":
    fcntl.ioctl(socket.socket(), SET_INTERFACE_FLAGS, struct.pack("16sH14x", b"lo", UP_AND_RUNNING))
    main(Path(sys.argv[1]), sys.argv[2:])

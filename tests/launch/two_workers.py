"""Trains on two workers, kills the second, and starts both again for two more steps.

unshare -rn python two_workers.py FOLDER FLAGS...: TensorFlow listens on every interface, so this
runs in a network of its own, which has only loopback. It prints what happened, as JSON.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

SET_INTERFACE_FLAGS, UP_AND_RUNNING = 0x8914, 0x41
ADDRESSES = ["127.0.0.1:2222", "127.0.0.1:2223"]
SECONDS = 240


def saved_step(run_dir):
    steps = [int(path.stem.removeprefix("ckpt-")) for path in run_dir.glob("*/ckpt-*.index")]
    return max(steps, default=0)


def main(folder, flags):
    def start(steps):
        for index in range(2):
            config = {"cluster": {"worker": ADDRESSES}, "task": {"type": "worker", "index": index}}
            run = [*flags, f"--steps={steps}", f"--run_dir={folder / str(index)}"]
            workers.append(
                subprocess.Popen(
                    [sys.executable, "-m", "launch.train", *run],
                    env={**os.environ, "TF_CONFIG": json.dumps(config)},
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                )
            )

    def ends(pair):
        return [(one.communicate(timeout=SECONDS)[0], one.returncode) for one in pair]

    workers, deadline = [], time.monotonic() + SECONDS
    try:
        start(10**6)
        while saved_step(folder / "0") < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        workers[1].kill()
        broken, step = ends(workers), saved_step(folder / "0")
        start(step + 2)
        print(json.dumps({"broken": broken, "step": step, "resumed": ends(workers[2:])}))
    finally:
        for worker in workers:
            worker.kill()


if __name__ == "__main__":
    fcntl.ioctl(socket.socket(), SET_INTERFACE_FLAGS, struct.pack("16sH14x", b"lo", UP_AND_RUNNING))
    main(Path(sys.argv[1]), sys.argv[2:])

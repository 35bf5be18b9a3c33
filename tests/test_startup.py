"""What every command does before its job."""

import os
import subprocess
import sys

import pytest
import tensorflow as tf
from absl import flags

from gvae_tf.errors import UserError
from gvae_tf.use import fit
from launch.command import run_command

CONVERSION = """
from absl import flags
from launch.command import run_command

def job(_):
    from gvae_tf import Contrastive
    from gvae_tf.serving import write_litert

    write_litert(Contrastive((6,), 2), ".")

run_command("", flags.FlagValues(), job)
"""


def start_fit():
    with pytest.raises(UserError, match="no examples"):
        fit([], [], run_dir="unused")


@pytest.mark.parametrize("start", [lambda: run_command("", flags.FlagValues(), print), start_fit])
def test_gpu_memory_is_taken_as_needed(monkeypatch, start):
    growing = {}
    monkeypatch.setattr(sys, "argv", ["command"])
    monkeypatch.setenv("TF_CPP_MIN_LOG_LEVEL", "3")
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [f"{kind}0", f"{kind}1"])
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", growing.__setitem__)
    start()
    assert growing == {"GPU0": True, "GPU1": True}


def test_a_conversion_to_litert_prints_nothing_of_tensorflow(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    process = subprocess.run(
        [sys.executable, "-c", CONVERSION], cwd=tmp_path, env=environment, capture_output=True
    )
    assert (process.returncode, process.stdout, process.stderr) == (0, b"", b"")
    assert (tmp_path / "encoder.tflite").exists()

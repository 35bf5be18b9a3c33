"""Runs the commands inside the test process."""

import runpy
import sys
import warnings

import keras
import pytest
import tensorflow as tf

from gvae_tf.training import loop
from launch import train_flags
from launch.command import parse

SHORT_RUN = ("--flagfile=sprites.flags", "--steps=30", "--batch_size=4", "--checkpoint_steps=10")


def settings(*arguments):
    return parse(train_flags.train_flags(), arguments).settings()


def command(module, *arguments):
    """Runs `python -m module` in this process, and gives its exit status."""
    # As in a new process, layers' names start anew: they can decide the order of a graph's sums.
    keras.backend.clear_session()
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*found in sys.modules")
        patch.setattr(sys, "argv", [module, *map(str, arguments)])
        patch.setenv("TF_CPP_MIN_LOG_LEVEL", "3")
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as stop:
            return stop.code
    return 0


def train(run_dir, *arguments):
    return command("launch.train", *SHORT_RUN, f"--run_dir={run_dir}", *arguments)


def last_error(capsys):
    return capsys.readouterr().err.splitlines()[-1]


def checkpoint_values(run_dir):
    reader = tf.train.load_checkpoint(str(run_dir / "checkpoints"))
    names = sorted(reader.get_variable_to_shape_map())
    return {
        n: reader.get_tensor(n) for n in names if n.startswith(("model/", "optimizer/", "best/"))
    }


def at_step(monkeypatch, step, action):
    """Calls `action` before the step after `step`; what it returns replaces the learning rate."""
    real = loop.learning_rate

    def learning_rate(settings, history):
        return (history.step == step and action()) or real(settings, history)

    monkeypatch.setattr(loop, "learning_rate", learning_rate)

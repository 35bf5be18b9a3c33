"""Runs the commands inside the test process."""

import contextlib
import runpy
import shutil
import sys
import warnings

import pytest
import tensorflow as tf
from keras.src.utils import naming

from gvae_tf import pipeline
from gvae_tf.training import loop
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.stepper import Stepper
from launch import train_flags
from launch.command import parse

NARROW = ("--encoder_width=8", "--decoder_width=16")
SHORT = ("--steps=30", "--batch_size=4", "--checkpoint_steps=10")
SHORT_RUN = ("--flagfile=sprites.flags", *SHORT, *NARROW)


def settings(*arguments):
    return parse(train_flags.train_flags(), arguments).settings()


def name_layers_anew():
    """As in a new process: the names can decide the order of a graph's sums."""
    # clear_session would also drop TensorFlow's kernels, and walk all objects.
    naming.reset_uids()


def command(module, *arguments):
    """Runs `python -m module` in this process, and gives its exit status."""
    name_layers_anew()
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


def train_step(run_dir, *arguments):
    """What `launch.train` does before it scores, reports and exports."""
    name_layers_anew()
    pipeline.train(settings(*arguments), RunDirectory(run_dir))


def last_error(capsys):
    return capsys.readouterr().err.splitlines()[-1]


def checkpoint_values(run_dir, name=""):
    reader = tf.train.load_checkpoint(str(run_dir / "checkpoints" / name))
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


@contextlib.contextmanager
def copying(run_dir, step, copy):
    """Leaves in `copy` what the run would have left, had the power failed after `step`."""

    def take_copy():
        shutil.copytree(run_dir, copy, dirs_exist_ok=True)

    with pytest.MonkeyPatch.context() as patch:
        at_step(patch, step, take_copy)
        yield


@contextlib.contextmanager
def eager_steps():
    """For a run of a few steps, which take less time than tracing one does. It decorates too."""
    real = Stepper.take

    def take(self, rates):
        tf.config.run_functions_eagerly(True)
        try:
            real(self, rates)
        finally:
            tf.config.run_functions_eagerly(False)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stepper, "take", take)
        yield

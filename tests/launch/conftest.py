import runpy
import shutil
import sys
import warnings

import pytest

SHORT_RUN = ("--flagfile=sprites.flags", "--steps=30", "--batch_size=4", "--checkpoint_steps=10")


def command(module, *arguments):
    """Runs `python -m module` in this process, and gives its exit status."""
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


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A run to read, and to leave as it is."""
    run_dir = tmp_path_factory.mktemp("runs") / "finished"
    assert train(run_dir) == 0
    return run_dir


@pytest.fixture
def run_copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")

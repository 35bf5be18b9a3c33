import shutil

import pytest

from tests.launch.commands import train


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A run to read, and to leave as it is."""
    run_dir = tmp_path_factory.mktemp("runs") / "finished"
    assert train(run_dir) == 0
    return run_dir


@pytest.fixture
def run_copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")

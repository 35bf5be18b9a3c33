import os
import shutil
import subprocess
import sys

import pytest

from gvae_tf import data
from tests.launch.commands import SHORT_RUN


@pytest.fixture(scope="session")
def real_process(tmp_path_factory):
    """Its folder, and how `launch.train` ended there."""
    # Only this process knows to draw few sprites.
    data.open_dataset("drawn_sprites")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    # As here, so that its sums come out the same.
    environment["TF_NUM_INTRAOP_THREADS"] = "1"
    process = subprocess.run(
        [sys.executable, "-m", "launch.train", *SHORT_RUN],
        cwd=(folder := tmp_path_factory.mktemp("real_process")),
        env=environment,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    return folder, process


@pytest.fixture(scope="session")
def finished(real_process):
    """A run to read, and to leave as it is."""
    (run_dir,) = real_process[0].glob("runs/*")
    return run_dir


@pytest.fixture
def run_copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")

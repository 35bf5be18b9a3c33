import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.launch.commands import checkpoint_values, command
from tests.own.files import picture, save

OWN_NETWORK = ["unshare", "--map-root-user", "--net"]


@pytest.mark.usefixtures("no_export", "no_report")
def test_two_workers_have_one_devices_gradients_and_resume_after_a_kill(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*OWN_NETWORK, "true"]).returncode:
        pytest.skip("It needs a network namespace")
    for index in range(24):
        save(tmp_path / f"data/{index // 3}/{index}.png", picture(index, (16, 16)))
    flags = ["--flagfile=folder.flags", f"--data_dir={tmp_path / 'data'}", "--image_size=16"]
    # So small a rate that the optimiser's momentum is a sum of gradients at the first weights.
    flags += [
        "--schedule=constant",
        "--learning_rate=1e-7",
        "--batch_size=4",
        "--checkpoint_steps=1",
    ]
    script = Path(__file__).with_name("two_workers.py")
    story = json.loads(
        subprocess.check_output([*OWN_NETWORK, sys.executable, script, tmp_path, *flags])
    )
    (last_words, status), _ = story["broken"]
    assert status == 1 and "A worker is lost" in last_words.splitlines()[-1], last_words
    (chief, status), (_, others_status) = story["resumed"]
    assert (status, others_status) == (0, 0), story
    assert f"from step {story['step']}." in chief and "2 replicas on 2 workers" in chief
    assert (tmp_path / "0/saved_model/1").is_dir() and not (tmp_path / "1").exists()

    alone = [*flags, f"--steps={story['step'] + 2}", f"--run_dir={tmp_path / 'alone'}"]
    assert command("launch.train", *alone) == 0
    ours, expected = (
        np.concatenate([np.ravel(state[key]) for key in state if key.startswith("optimizer/")])
        for state in map(checkpoint_values, (tmp_path / "0", tmp_path / "alone"))
    )
    assert np.linalg.norm(ours - expected) < 1e-3 * np.linalg.norm(expected)

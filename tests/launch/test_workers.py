import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.launch.commands import NARROW, checkpoint_values, train_step
from tests.own.files import picture, save

OWN_NETWORK = ["unshare", "--map-root-user", "--net"]

STAGES = (
    "trains=content_encoder terms=contrast,altered_contrast,class_spread,content_kl share=4; "
    "trains=decoder,transformation_encoder terms=reconstruction,transformation_kl,leak "
    "optimizer=adam"
)


def moments(run_dir, step):
    state = checkpoint_values(run_dir, f"ckpt-{step}")
    return {name: state[name] for name in state if name.endswith(("/momentum", "/velocity"))}


def test_two_workers_have_one_devices_gradients_and_resume_after_a_kill(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*OWN_NETWORK, "true"]).returncode:
        pytest.skip("It needs a network namespace")
    for index in range(24):
        save(tmp_path / f"data/{index // 3}/{index}.png", picture(index, (16, 16)))
    flags = ["--flagfile=folder.flags", f"--data_dir={tmp_path / 'data'}", "--image_size=16"]
    # So small a rate that the optimiser's momentum is a sum of gradients at the first weights.
    flags += ["--schedule=constant", "--learning_rate=1e-7", "--batch_size=4", *NARROW]
    # The second stage has the last two steps, and the kill comes between them.
    flags += [f"--stages={STAGES}", "--steps=10", "--checkpoint_steps=1"]
    script = Path(__file__).with_name("two_workers.py")
    story = json.loads(
        subprocess.check_output([*OWN_NETWORK, sys.executable, script, tmp_path, *flags])
    )
    (last_words, status), _ = story["broken"]
    assert status == 1 and "A worker is lost" in last_words.splitlines()[-1], last_words
    (chief, status), (_, others_status) = story["resumed"]
    assert (status, others_status) == (0, 0), story
    assert "from step 9." in chief and "2 replicas on 2 workers" in chief
    assert (tmp_path / "0/saved_model/1").is_dir() and not (tmp_path / "1").exists()

    train_step(tmp_path / "alone", *flags, "--checkpoint_steps=2")
    for run, step in (("at_the_kill", 8), ("0", 10)):
        ours, expected = moments(tmp_path / run, step), moments(tmp_path / "alone", step)
        assert ours.keys() == expected.keys()
        assert any("/decoder/" in name for name in ours) == (step == 10)
        ours, expected = (
            np.concatenate([*map(np.ravel, one.values())]) for one in (ours, expected)
        )
        assert np.linalg.norm(ours - expected) < 1e-3 * np.linalg.norm(expected)

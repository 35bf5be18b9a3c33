"""DINOv2 as Keras layers, and where its weights come from."""

import http.server
import os
import shutil
import socket
import threading
from pathlib import Path

import huggingface_hub.constants as hub
import numpy as np
import pytest
import tensorflow as tf

from gvae_tf.config.trunks import DEFAULT_TRUNK, PINNED
from gvae_tf.errors import UserError
from gvae_tf.networks.hub import UnreachableError
from gvae_tf.networks.inventory import computing_in
from gvae_tf.networks.pretrained import load_trunk
from tests.trunk import tiny

GRID = (tiny.SIDE, tiny.SIDE)
IMAGES = np.random.default_rng(0).integers(256, size=(2, 56, 56, 3), dtype=np.uint8)


@pytest.mark.parametrize("frozen_blocks", [0, 2])
def test_the_layers_compute_what_numpy_does(tiny_trunk, frozen_blocks):
    trunk = load_trunk(str(tiny_trunk), GRID, frozen_blocks)
    expected = np.array([tiny.forward(tiny_trunk, image) for image in IMAGES])
    np.testing.assert_allclose(trunk(IMAGES), expected, atol=1e-4)
    np.testing.assert_allclose(trunk.class_token(trunk.lower(IMAGES)), expected[:, 0], atol=1e-4)
    grey = IMAGES[..., :1]
    np.testing.assert_allclose(trunk(grey), trunk(grey.repeat(3, axis=-1)), atol=1e-5)
    assert len(trunk.trainable_weights) == 2 + (18 if frozen_blocks else 3 * 18 + 2)


def test_bfloat16_gives_nearly_the_same_gradients(tiny_trunk):
    trunk, gradients = load_trunk(str(tiny_trunk), GRID, 1), []
    for policy in ("float32", "mixed_bfloat16"):
        with computing_in(policy, [trunk]), tf.GradientTape() as tape:
            loss = tf.reduce_sum(trunk(IMAGES)[:, 0] * np.arange(tiny.WIDTH))
        slopes = tape.gradient(loss, trunk.trainable_weights)
        gradients.append(np.concatenate([np.ravel(one) for one in slopes]))
    assert 0 < np.linalg.norm(gradients[1] - gradients[0]) < 0.05 * np.linalg.norm(gradients[0])


@pytest.mark.skipif("GVAE_TF_REAL_TRUNK" not in os.environ, reason="needs DINOv2-small's folder")
def test_the_real_weights_give_the_originals_outputs():
    """benchmarks/pytorch/dinov2_outputs.py wrote them, with the original in PyTorch."""
    stored = np.load(Path(__file__).parents[1] / "goldens" / "dinov2-small.npz")
    tokens = load_trunk(os.environ["GVAE_TF_REAL_TRUNK"], (5, 8))(stored["image"][None])
    np.testing.assert_allclose(tokens[0, ::10], stored["tokens"], atol=1e-3)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "vit"}, "does not describe a DINOv2"),
        ({"use_swiglu_ffn": True}, "does not describe a DINOv2"),
        ({"num_attention_heads": 3}, "does not describe a DINOv2"),
        ({"hidden_size": 32}, "does not fit its config.json"),
        ({"num_hidden_layers": 4}, "does not fit its config.json"),
        ({"num_hidden_layers": 2}, "does not fit its config.json"),
    ],
)
def test_another_network_is_refused(tmp_path, config, message):
    with pytest.raises(UserError, match=message):
        load_trunk(str(tiny.write(tmp_path, **config)), GRID)


def test_damaged_weights_and_pickles_are_refused(tmp_path):
    weights = tiny.write(tmp_path) / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(UserError, match="is damaged"):
        load_trunk(str(tmp_path), GRID)
    weights.rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(UserError, match=r"has no model\.safetensors"):
        load_trunk(str(tmp_path), GRID)


def use_hub(monkeypatch, port, cache):
    url = f"http://127.0.0.1:{port}"
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(hub, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(hub, "HF_HUB_CACHE", str(cache))
    monkeypatch.setattr(hub, "HF_HUB_ETAG_TIMEOUT", hub.DEFAULT_ETAG_TIMEOUT)
    monkeypatch.setattr(hub, "ENDPOINT", url)
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(hub, "HUGGINGFACE_CO_URL_TEMPLATE", template)


def test_a_name_downloads_two_files_of_its_commit_once(tiny_trunk, tmp_path, monkeypatch):
    commit, asked = PINNED[DEFAULT_TRUNK], []
    shutil.copytree(tiny_trunk, tmp_path / DEFAULT_TRUNK / "resolve" / commit)

    class Hub(http.server.SimpleHTTPRequestHandler):
        def end_headers(self):
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", Path(self.path).stem)
            super().end_headers()

        def log_message(self, *_):
            asked.append((self.command, self.path))

    with http.server.HTTPServer(("127.0.0.1", 0), lambda *a: Hub(*a, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            use_hub(monkeypatch, server.server_port, tmp_path / "cache")
            first = load_trunk(DEFAULT_TRUNK, GRID)
            count = len(asked)
            again = load_trunk(f"{DEFAULT_TRUNK}@{commit}", GRID)
        finally:
            server.shutdown()
    base = f"/{DEFAULT_TRUNK}/resolve/{commit}"
    fetched = [path for method, path in asked if method == "GET" and "/resolve/" in path]
    assert fetched == [f"{base}/config.json", f"{base}/model.safetensors"]
    assert len(asked) == count
    np.testing.assert_array_equal(first(IMAGES), again(IMAGES))


def test_a_hub_that_does_not_answer_is_not_tried_again(tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("It waits to try again."))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        use_hub(monkeypatch, closed.getsockname()[1], tmp_path)
        with pytest.raises(UnreachableError, match="could not be downloaded"):
            load_trunk(DEFAULT_TRUNK, GRID)

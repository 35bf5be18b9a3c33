"""What all the tests share. conftest.py loads it."""

import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_datasets as tfds

from gvae_tf.data import GroupedImages
from gvae_tf.data.built_in import drawn_sprites, rotated_mnist, utkface
from gvae_tf.serving import versions
from gvae_tf.training.cluster import join_cluster

# Before TensorFlow starts: devices for tf.distribute.
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)


@pytest.fixture(scope="session")
def two_replicas():
    return join_cluster(["CPU:0", "CPU:1"]).strategy


@pytest.fixture(scope="session", autouse=True)
def prepared_data_dir(tmp_path_factory):
    """Keeps the tests out of the user's own prepared data, and the drawn sprites few."""
    with pytest.MonkeyPatch.context() as patch:
        folder = str(tmp_path_factory.mktemp("tfds"))
        patch.setenv("TFDS_DATA_DIR", folder)
        patch.setattr(tfds.core.constants, "DATA_DIR", folder)
        patch.setattr(drawn_sprites, "CHARACTERS", {"train": 8, "validation": 3, "test": 4})
        yield


@pytest.fixture(autouse=True)
def no_factor_scores(monkeypatch):
    """They would fit thousands of classifiers wherever a test evaluates a run on sprites."""
    monkeypatch.setattr("gvae_tf.evaluation.factor_scores.score_factors", lambda *_: None)


@pytest.fixture
def no_export(monkeypatch):
    """For tests of a run that never open its SavedModel, which takes seconds to write."""

    def export(run):
        (run.saved_model / "1").mkdir(parents=True, exist_ok=True)
        return run.saved_model / "1"

    monkeypatch.setattr("gvae_tf.pipeline.exporting.export", export)


@pytest.fixture
def quick_export(monkeypatch):
    """A real export, less the signatures that only wrap its encoder and its decoder."""
    real = versions.signatures

    def signatures(model, gallery):
        return {
            name: one
            for name, one in real(model, gallery=gallery).items()
            if not name.endswith(("_bytes", "swap", "redraw"))
        }

    monkeypatch.setattr(versions, "signatures", signatures)


@pytest.fixture
def no_report(monkeypatch):
    """The same for its report's page."""
    monkeypatch.setattr("gvae_tf.pipeline.reporting.run_page", lambda *_: "")


@pytest.fixture(scope="module")
def few_swaps():
    """Of the tests' few pictures, most of the usual number would be repeats."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gvae_tf.evaluation.swap_error.SWAPS", 100)
        yield


@pytest.fixture(scope="module")
def short_curves():
    """Each point of a training curve takes longer than several small steps."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gvae_tf.training.loop.CURVE_POINTS", 10)
        yield


@pytest.fixture
def real_data():
    if "GVAE_TF_REAL_DATA" not in os.environ:
        pytest.skip("GVAE_TF_REAL_DATA names no folder of real data sets")
    return Path(os.environ["GVAE_TF_REAL_DATA"])


@pytest.fixture
def numbered():
    """Makes classes of the given sizes, in which each image holds its own index."""

    def make(*sizes):
        images = np.arange(sum(sizes), dtype=np.uint8).reshape(-1, 1, 1, 1)
        return GroupedImages(images, np.repeat(np.arange(len(sizes)), sizes))

    return make


@pytest.fixture(scope="module")
def small_cells():
    """Lets a few files stand for MNIST and UTKFace."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rotated_mnist, "IMAGES_A_CELL", 2)
        patch.setattr(utkface, "HELD_OUT", {"test": 4, "validation": 2})
        yield

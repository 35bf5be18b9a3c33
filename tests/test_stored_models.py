"""A run of every model, as release 0.5.0 stored it, with narrow networks and less its export.
`stages` is a run of format 2, with frozen weights, from 0.7.0, and `trunk` one with a tiny
trunk and a small network, from 0.8.0. `unet.keras` is a model that sees pictures, from 0.9.0.

Beside each run is what that release gave for it: codes, drawings and the model's name, and then
the codes and the loss after ten more steps.
"""

import shutil
import tarfile
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from gvae_tf import ContrastiveGVAE
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.use import fit
from tests.launch.commands import command, eager_steps
from tests.models.small import matrix

pytestmark = pytest.mark.usefixtures("few_swaps")
GOLDENS = Path(__file__).parent / "goldens"
STAGES = [
    {"trains": "content_encoder", "terms": "contrast"},
    {"trains": ["transformation_encoder", "decoder"], "optimizer": "adam"},
]
WITH_TRUNK = {
    "stages": "trains=trunk optimizer=adam; trains=scratch; trains=head sources=tuned,scratch; "
    "trains=transformation_encoder,decoder optimizer=adam",
    "encoder_width": 2,
    "decoder_width": 4,
    "trunk_size": 28,
    "refit": True,
}
SIZES = {"content_dims": 4, "transformation_dims": 2, "batch_size": 4}
OF_ARRAYS = {
    "vectors": ("vectors.npy", {}),
    "stages": ("vectors.npy", {"stages": STAGES}),
    "trunk": ("pictures.npy", WITH_TRUNK),
}
KINDS = ["gvae", "nested_vae", "beta_vae", "contrastive_gvae", "contrastive", *OF_ARRAYS]
RUNS = [*KINDS, "mlvae", "vae", "dip_vae_i", "dip_vae_ii", "info_vae"]
STEPS = 70


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("golden")
    for path in GOLDENS.glob("*.txz"):
        with tarfile.open(path) as archive:
            archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("name", RUNS)
def test_it_gives_the_same_codes_and_drawings(stored, name):
    run, expected = RunDirectory(stored / name), np.load(stored / f"{name}.npz")
    for model in (run.load_model()[0], keras.models.load_model(run.keras_model)):
        codes = model.encode(expected["examples"])
        np.testing.assert_allclose(np.hstack(codes), expected["codes"], atol=1e-4)
        assert model.digest == expected["name"]
        if "drawn" in expected:
            drawn = model.decode(*(getattr(codes, code) for code in model.DECODES_FROM))
            atol = 1e-3 if model.takes_vectors else 1
            np.testing.assert_allclose(np.float32(drawn), expected["drawn"], atol=atol)


def test_a_model_that_sees_pictures_gives_the_same_drawings(stored):
    model, expected = keras.models.load_model(stored / "unet.keras"), np.load(stored / "unet.npz")
    codes = model.encode(expected["examples"])
    np.testing.assert_allclose(np.int32(model.decode(*codes[:2])), expected["drawn"], atol=1)
    redrawn = model.redraw(expected["examples"], expected["transformation"])
    np.testing.assert_allclose(np.int32(redrawn), expected["redrawn"], atol=1)


@pytest.mark.usefixtures("quick_export", "no_report")
@pytest.mark.parametrize("name", matrix(RUNS, KINDS))
@eager_steps()
def test_it_resumes_as_the_release_did_and_is_exported(stored, name, tmp_path, monkeypatch):
    monkeypatch.chdir(stored)
    run = RunDirectory(shutil.copytree(name, tmp_path / name))
    # The classes are small, and those releases gave such classes no leak term.
    monkeypatch.setattr(ContrastiveGVAE, "_leak", lambda _, means, batch: 0 * means[:, 0, 0])
    if name in OF_ARRAYS:
        file, options = OF_ARRAYS[name]
        fit(np.load(file), np.arange(56) // 4, run_dir=run.path, steps=STEPS, **SIZES | options)
    else:
        repeat = f"--flagfile={run.flags}", f"--run_dir={run.path}", f"--steps={STEPS}"
        assert command("launch.train", *repeat) == 0
    (model, history), expected = run.load_model(), np.load(f"{name}.npz")
    codes = model.encode(expected["examples"])
    assert history.points[-1].terms["loss"] == pytest.approx(expected["later_loss"], rel=2e-3)
    if history.model_step == STEPS:
        np.testing.assert_allclose(np.hstack(codes), expected["later_codes"], atol=5e-3)
    served = tf.saved_model.load(str(run.saved_model / "1")).signatures["encoder"]
    content = served(tf.constant(expected["examples"]))["content"]
    np.testing.assert_allclose(content, codes.content, atol=1e-4)

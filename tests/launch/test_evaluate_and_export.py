import dataclasses
import json

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from gvae_tf import data
from gvae_tf.evaluation.factor_scores import score_factors
from gvae_tf.files import write_json
from gvae_tf.results import read_results
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.use import TrainedModel
from tests.data.pictures import flag, grey_flag, save
from tests.launch.commands import command, last_error


def test_evaluating_again_gives_the_same_scores_and_those_of_factors(
    finished, run_copy, monkeypatch
):
    def of_two(codes, factors):
        return score_factors(codes, {name: factors[name] for name in ("top_dye", "direction")})

    monkeypatch.setattr("gvae_tf.evaluation.factor_scores.score_factors", of_two)
    (run_copy / "metrics.json").unlink()
    assert command("launch.evaluate", f"--run_dir={run_copy}", f"--compare_with={finished}") == 0
    again, page = (
        read_results(run_copy / "metrics.json"),
        (run_copy / "report.html").read_text("utf-8"),
    )
    assert dataclasses.replace(again, factor_scores=None) == read_results(finished / "metrics.json")
    readable = again.factor_scores.readable
    assert readable["content"]["top_dye"] > 0.7 and "direction" in readable["transformation"]
    assert page.count("<td>GVAE</td>") == 2 and "<td>DCI completeness</td>" in page


def test_other_data_goes_to_its_own_folder(finished, tmp_path, capsys):
    for name in ("cup1", "cup8", "cup9"):
        for view in ("000-000", "090-000"):
            save(flag(64, 64), tmp_path / f"files/{name}-{view}.png")
    evaluate = ("launch.evaluate", f"--run_dir={finished}", f"--data_dir={tmp_path / 'files'}")
    assert command(*evaluate, "--dataset=eth80") == 1
    assert "give --output_dir" in last_error(capsys)
    assert command(*evaluate, "--dataset=eth80", f"--output_dir={tmp_path / 'out'}") == 0
    scores = json.loads((tmp_path / "out/metrics.json").read_text())
    assert (scores["dataset"], scores["trained_on"]) == ("eth80", "drawn_sprites")
    assert (scores["classes"], list(scores["few_shot"])) == (2, ["1"])
    assert "3,274 of the 3,280" in (tmp_path / "out/report.html").read_text(encoding="utf-8")

    for person in ("01", "30"):
        save(grey_flag(8, 8), tmp_path / f"files/yaleB{person}_P00A+000E+00.pgm")
    assert command(*evaluate, "--dataset=yaleb", f"--output_dir={tmp_path / 'out'}") == 1
    assert "takes examples of shape (64, 64, 3)" in last_error(capsys)


@pytest.mark.usefixtures("quick_export")
def test_export_adds_the_next_version_without_the_optimiser(finished, tmp_path):
    (tmp_path / "9").mkdir()
    assert command("export.saved_model", f"--run_dir={finished}", f"--output_dir={tmp_path}") == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["10", "9"]
    assert set(tf.saved_model.load(str(tmp_path / "10")).signatures) >= {"encoder", "decoder"}
    (exported,) = (finished / "saved_model/1/variables").glob("*.data-*")
    assert exported.stat().st_size < (finished / "model.keras").stat().st_size / 2


@pytest.mark.usefixtures("quick_export")
def test_the_model_card_has_the_scores_of_these_weights_and_no_path(run_copy, tmp_path):
    def card(version):
        return json.loads((version / "assets.extra/model_card.json").read_text())

    first, scores = card(run_copy / "saved_model/1"), read_results(run_copy / "metrics.json")
    assert first["run"]["scores"]["few_shot"]["1"]["mean"] == scores.few_shot[1].mean
    assert first["name"] == TrainedModel(run_copy).name
    assert (first["run"]["step"], first["run"]["flags"]["dataset"]) == (30, "drawn_sprites")
    image = first["signatures"]["swap"]["outputs"]["image"]
    assert image == {"dtype": "uint8", "shape": [None, 64, 64, 3]}

    write_json(run_copy / "metrics.json", dataclasses.replace(scores, steps=20))
    run = RunDirectory(run_copy)
    run.update_manifest(settings=run.read_manifest().settings | {"data_dir": "/me"})
    assert command("export.saved_model", f"--run_dir={run_copy}", f"--output_dir={tmp_path}") == 0
    assert card(tmp_path / "1")["run"] == {**first["run"], "scores": None}


def test_litert_gives_the_codes_and_pixels_of_real_images(finished, tmp_path):
    assert command("export.litert", f"--run_dir={finished}", f"--output_dir={tmp_path}") == 0
    encoder, decoder = (
        Interpreter(str(tmp_path / f"{name}.tflite")).get_signature_runner(name)
        for name in ("encoder", "decoder")
    )
    model, sprites = TrainedModel(finished).model, data.load("drawn_sprites", "test")
    for images in (sprites.sample(1), sprites.sample(20)):
        expected, codes = model.encode(images), encoder(image=images)
        for name, values in expected._asdict().items():
            np.testing.assert_allclose(codes[name], values, atol=1e-3)
        drawn = decoder(content=codes["content"], transformation=codes["transformation"])["image"]
        np.testing.assert_allclose(np.int32(drawn), model.decode(*expected[:2]), atol=1)

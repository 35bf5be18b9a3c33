"""A shop's catalogue, from the folder to codes, names and swaps."""

import json
import shutil
import signal
from types import SimpleNamespace

import keras
import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from PIL import Image
from tensorboard.plugins import projector

from gvae_tf import data
from gvae_tf.errors import UserError
from gvae_tf.evaluation.few_shot import Score
from gvae_tf.report.verdict import verdict
from gvae_tf.results import read_results
from gvae_tf.training import loop
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.use import TrainedModel
from tests.launch.commands import (
    at_step,
    checkpoint_values,
    command,
    eager_steps,
    last_error,
    train_step,
)
from tests.own.files import fading, save, video
from tests.own.shop import PLAIN, SHORT, photograph, rows, train

pytestmark = pytest.mark.usefixtures("few_swaps", "short_curves")


def test_the_report_has_the_scores_that_small_groups_allow(run):
    results, page = read_results(run / "metrics.json"), (run / "report.html").read_text()
    assert (results.split, list(results.few_shot)) == ("test", [1])
    assert results.few_shot[1].mean > results.baselines.pixels[1].mean + 20
    assert "The model beats raw pixels" in page
    assert "1 file could not be read: item3/&lt;script&gt;.jpg" in page
    results.few_shot[1] = results.baselines.pixels[1]
    assert "does not beat raw pixels" in verdict(results)
    assert "more --minutes" in verdict(results)
    assert "pixel loss alone" in page
    results.few_shot[1], results.baselines.histogram[1] = Score(90, 0), Score(95, 0)
    assert "does not beat a colour histogram" in verdict(results)


def test_embed_agrees_with_training_python_and_the_saved_model(run, photos, tmp_path, capsys):
    embed = "launch.embed", f"--run_dir={run}", f"--input={photos}"
    assert command(*embed, f"--output={tmp_path / 'a.npz'}", f"--projector_dir={tmp_path}") == 0
    assert "could not be read" in capsys.readouterr().err
    assert command(*embed, f"--output={tmp_path / 'a.csv'}") == 0
    stored, table, model = np.load(tmp_path / "a.npz"), rows(tmp_path / "a.csv"), TrainedModel(run)
    assert [row["path"] for row in table] == stored["path"].tolist()
    np.testing.assert_allclose(
        [float(r["transformation_15"]) for r in table], stored["transformation"][:, 15], rtol=1e-6
    )
    assert json.loads((tmp_path / "a.model.json").read_text()) == {"model": stored["model"]}

    dataset = data.open_dataset("folder", photos, image_size=16)
    trained = dataset.read(["train"])
    paths = sorted((photos / trained.class_names[0]).glob("*.png"))
    expected = stored["content"][np.isin(stored["path"], list(map(str, paths)))]
    served = tf.saved_model.load(str(run / "saved_model" / "1")).signatures["encoder_bytes"]
    for codes in (
        model.coder.encode(trained.images[: len(paths)]).content,
        model.embed([np.asarray(Image.open(path)) for path in paths]).content,
        served(image_bytes=[path.read_bytes() for path in paths])["content"],
    ):
        np.testing.assert_allclose(codes, expected, atol=1e-4)

    text = (tmp_path / "projector_config.pbtxt").read_text()
    first = text_format.Parse(text, projector.ProjectorConfig()).embeddings[0]
    np.testing.assert_allclose(
        np.loadtxt(tmp_path / first.tensor_path), stored["content"], rtol=1e-6
    )
    assert len((tmp_path / first.metadata_path).read_text().splitlines()) == 1 + len(table)


def test_identify_names_new_products_and_knows_strangers(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for product in range(100, 120):
        save(tmp_path / "new" / f"{product}.png", photograph(product, 9))
        for number in range(2 * (product < 110)):
            save(tmp_path / "known" / f"={product}" / f"{number}.bmp", photograph(product, number))
    identify = "launch.identify", f"--run_dir={run}", "--gallery=known", "--output=answers.csv"
    assert command(*identify, "--input=new") == 0
    answers = rows(tmp_path / "answers.csv")
    assert sum(row["nearest"] == f"'={100 + place}" for place, row in enumerate(answers)) >= 8
    assert [row["name"] for row in answers[10:]].count("unknown") >= 8

    save(tmp_path / "=1+1.png", photograph(119, 0))
    assert command(*identify, "--input==1+1.png", "--threshold=-1") == 0
    (row,) = rows(tmp_path / "answers.csv")
    assert (row["path"], row["name"]) == ("./=1+1.png", row["nearest"])


def test_the_threshold_stops_strangers_and_loses_little_more_than_it_must(run):
    model, shares = TrainedModel(run), []
    strangers = model.embed([photograph(product, 9) for product in range(1000, 1300)])
    for products in np.arange(100, 200).reshape(10, 10):
        known = [photograph(product, number) for product in products for number in range(2)]
        gallery = model.gallery(known, products.repeat(2))
        scores = np.array([answer.score for answer in gallery.identify(strangers)])
        answers = gallery.identify(model.embed([photograph(product, 9) for product in products]))
        right = [a.score * (a.nearest == str(p)) for a, p in zip(answers, products, strict=True)]
        limits = gallery.threshold, np.quantile(scores, 0.95)
        shares.append(
            [np.mean(scores >= limits[0]), *(np.mean(right >= t) for t in np.array(limits))]
        )
    named_strangers, named_rightly, in_hindsight = np.mean(shares, axis=0)
    assert 0.01 < named_strangers < 0.1
    assert named_rightly > in_hindsight - 0.15 > 0.3


def test_natural_slips_get_one_clear_error(run, photos):
    model, file = TrainedModel(run), photos / "item4" / "0.png"
    with pytest.raises(UserError, match="or names: one for each"):
        model.gallery([file])
    with pytest.raises(UserError, match="Expected codes"):
        model.gallery(file, threshold=0).identify(file)


@pytest.mark.usefixtures("no_report")
def test_a_new_folder_is_scored_whole_and_a_trained_one_not_at_all(run, photos, tmp_path, capsys):
    trained = data.load("folder", "train", photos, image_size=16).class_names[:12]
    for place, name in enumerate(trained):
        shutil.copytree(photos / name, tmp_path / "renamed" / f"other{place}")
        for number in range(3):
            save(tmp_path / "namesakes" / name / f"{number}.png", photograph(500 + place, number))
    evaluate = "launch.evaluate", f"--run_dir={run}", f"--output_dir={tmp_path / 'out'}"
    assert command(*evaluate, f"--data_dir={tmp_path / 'renamed'}", "--new_subjects") == 1
    assert "12 groups that the model has met before" in last_error(capsys)
    assert command(*evaluate, f"--data_dir={tmp_path / 'namesakes'}") == 0
    results = read_results(tmp_path / "out" / "metrics.json")
    assert not results.few_shot and results.known_subjects.top_1.mean < 20
    assert command(*evaluate, f"--data_dir={tmp_path / 'namesakes'}", "--new_subjects") == 0
    assert "12 unseen classes of your data" in capsys.readouterr().out


def test_swap_draws_matrices_and_animations(run, photos, tmp_path):
    clip = video(tmp_path / "clip.mp4", fading(5))
    two = f"--content={photos / 'item4' / '0.png'},{photos / 'item9' / '0.png'}"
    for name, arguments, frames in (
        ("matrix.png", [f"--content={photos}"], 1),
        ("between.png", [two, "--interpolate"], 1),
        ("morph.gif", [two, "--interpolate"], 16),
        ("film.gif", [two, f"--transformation={clip}"], 5),
    ):
        assert (
            command("launch.swap", f"--run_dir={run}", f"--output={tmp_path / name}", *arguments)
            == 0
        )
        assert Image.open(tmp_path / name).n_frames == frames
    model = TrainedModel(run)
    cells = model.swap([photograph(4, 0), photograph(9, 0)], [photograph(14, 1)]).cells
    ((_, _, content),) = model.inputs([photograph(9, 0)])
    drawn = model.model.redraw(content[None], model.embed([photograph(14, 1)]).transformation)
    np.testing.assert_allclose(np.int32(cells[0, 1]), drawn[0], atol=1)


def test_no_command_writes_over_a_users_file(run, photos, tmp_path, capsys):
    (tmp_path / "mine.csv").write_text("path,group\n")
    assert command(
        "launch.embed", f"--run_dir={run}", f"--input={photos}", f"--output={tmp_path / 'mine.csv'}"
    )
    assert "would destroy" in last_error(capsys)
    mine = save(tmp_path / "mine.png")
    assert command("launch.swap", f"--run_dir={run}", f"--content={tmp_path}", f"--output={mine}")
    assert "would destroy" in last_error(capsys)


@pytest.mark.usefixtures("no_report")
def test_a_stopped_run_resumes_exactly_and_refuses_a_changed_folder(run, photos, tmp_path, capsys):
    moved, again = shutil.copytree(photos, tmp_path / "moved"), run.with_name("broken")
    with pytest.MonkeyPatch.context() as patch:
        at_step(patch, 99, lambda: signal.raise_signal(signal.SIGINT))
        assert train(moved, again) == 130
    assert "from step 66" in capsys.readouterr().out
    (again / "saved_model" / ".partial-killed").mkdir(parents=True)
    train_step(again, *SHORT, f"--data_dir={moved}")
    np.testing.assert_equal(checkpoint_values(again), checkpoint_values(run))
    assert not list(again.rglob(".partial*"))

    save(moved / "item4" / "new.png")
    assert train(moved, again, "--steps=70") == 1
    assert f"--init_from={again}" in last_error(capsys)
    evaluate = "launch.evaluate", f"--run_dir={run}", f"--data_dir={moved}"
    assert command(*evaluate) == 1
    assert command(*evaluate, f"--output_dir={tmp_path / 'scores'}") == 0


@pytest.mark.usefixtures("quick_export", "no_report")
def test_the_best_weights_are_the_ones_that_are_used(photos, tmp_path, monkeypatch):
    kept = []

    def best_the_second_time(content, *_):
        kept.append(content)
        return {1: SimpleNamespace(score_by_class=Score(90 if len(kept) == 2 else 10, 0))}

    monkeypatch.setattr(loop, "POINTS_A_VALIDATION", 1)
    monkeypatch.setattr(loop, "few_shot", best_the_second_time)
    assert train(photos, tmp_path, *PLAIN, "--steps=20") == 0
    assert (len(kept), read_results(tmp_path / "metrics.json").kept_step) == (10, 4)
    images = np.array(data.load("folder", "validation", photos, image_size=16).images)
    served = tf.saved_model.load(str(tmp_path / "saved_model" / "1")).signatures["encoder"]
    for codes in (
        RunDirectory(tmp_path).load_model()[0].encode(images).content,
        keras.models.load_model(tmp_path / "model.keras").encode(images).content,
        served(image=images)["content"],
    ):
        np.testing.assert_allclose(codes, kept[1], atol=1e-4)
    card = json.loads((tmp_path / "saved_model/1/assets.extra/model_card.json").read_text())
    assert card["run"]["step"] == 4


@pytest.mark.usefixtures("no_export")
@eager_steps()
def test_refit_trains_on_all_groups_and_claims_no_score(photos, tmp_path, capsys):
    assert train(photos, tmp_path, *PLAIN, "--refit", "--steps=5") == 0
    assert "on 80 classes" in capsys.readouterr().out
    assert read_results(tmp_path / "metrics.json").few_shot == {}
    assert "none is left to score it on" in (tmp_path / "report.html").read_text()
    assert TrainedModel(tmp_path).gallery(photos).fitted_on == "train"
    assert command("launch.evaluate", f"--run_dir={tmp_path}") == 0
    assert read_results(tmp_path / "metrics.json").few_shot == {}

    # An heir has met them all too, and so has one whose forebear keeps no record.
    (tmp_path / "seen.npz").write_bytes(b"")
    assert train(photos, tmp_path / "heir", *PLAIN, f"--init_from={tmp_path}", "--steps=1") == 0
    heir = read_results(tmp_path / "heir" / "metrics.json")
    assert heir.few_shot == {} and "that the model has met before" in " ".join(heir.notes)


@pytest.mark.parametrize("columns", ["view", "domain,split"])
@pytest.mark.usefixtures("no_export")
def test_a_table_with_views_or_domains_gets_their_analysis(columns, tmp_path):
    lines = [f"path,group,{columns}"]
    for product, number in np.ndindex(6, 8):
        path = save(tmp_path / f"{product}-{number}.png", photograph(product, number))
        split = "" if columns == "view" else ",train" if number < 4 else ",test"
        lines.append(f"{path.name},$\\item_{product}$,$\\side_{number % 2}${split}")
    (tmp_path / "list.csv").write_text("\n".join(lines))
    assert train(tmp_path / "list.csv", tmp_path / "run", "--model=gvae", "--content_dims=1") == 0
    results = read_results(tmp_path / "run" / "metrics.json")
    assert not results.collapsed
    names = results.by_view.views if columns == "view" else list(results.domains.content.f1)
    assert names == ["$\\side_0$", "$\\side_1$"]

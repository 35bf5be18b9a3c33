"""The shop's model at work: a stored gallery, served names, an audit and clusters."""

import json
import shutil

import numpy as np
import pytest
import tensorflow as tf
from sklearn.metrics import adjusted_rand_score

from gvae_tf import data
from gvae_tf.files import checksum
from gvae_tf.results import read_results
from gvae_tf.serving import versions
from tests.launch.commands import command, eager_steps, last_error
from tests.own.files import save
from tests.own.shop import PLAIN, photograph, rows, train
from tests.serving.stand_ins import grpc_stand_in, rest_stand_in

pytestmark = pytest.mark.usefixtures("few_swaps", "short_curves")
NAMES = ["<b>Zoë", *(f"p{number}" for number in range(1, 12))]


def gentle(product, number):
    """So short a run does not see through the strongest casts."""
    return photograph(product, number, cast=60)


@pytest.fixture
def known(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for product, number in np.ndindex(12, 5):
        save(tmp_path / "known" / NAMES[product] / f"{number}.png", gentle(200 + product, number))
    return tmp_path / "known"


def test_the_report_opens_with_the_verdict_and_the_error_rates(run):
    page, scores = (run / "report.html").read_text(), read_results(run / "metrics.json").recognition
    order = ["The model beats", "top-1", "The worst classes", 'class="mistake"', "<h2>Training"]
    assert sorted(order, key=page.index) == order
    assert f"<td>{scores.worst_classes[0].name}</td>" in page
    assert "item" not in (run / "saved_model/1/assets.extra/model_card.json").read_text()


def test_a_stored_gallery_names_alike_in_the_command_and_the_server(
    run, known, monkeypatch, capsys
):
    model, gallery = f"--run_dir={run}", "--gallery=gallery.npz"
    assert command("launch.gallery", model, gallery, "--add=known") == 0
    assert command("launch.gallery", gallery, "--remove=p10", "--remove=p11") == 0
    capsys.readouterr()
    assert command("launch.gallery", gallery) == 0
    assert capsys.readouterr().out == "".join(f"{name}\t5\n" for name in NAMES[:10])

    files = [save(known.parent / f"new/{n:02}.png", gentle(200 + n, 9)) for n in range(20)]
    assert command("launch.embed", model, "--input=new", "--output=new.npz") == 0
    assert command("launch.embed", model, "--input=new", "--output=gallery.npz") == 1
    identify = "launch.identify", model, gallery, "--false_accepts=0.1", "--top=3"
    assert command(*identify, "--input=new.npz", "--output=a.csv", "--page=a.html") == 0
    assert "of known subjects' pictures to miss" in last_error(capsys)
    answers, page = rows(known.parent / "a.csv"), (known.parent / "a.html").read_text()
    assert sum(row["name"] == name for row, name in zip(answers, NAMES[:10], strict=False)) >= 8
    assert [row["name"] for row in answers[10:]].count("unknown") >= 7
    for row in answers:
        assert len({row["nearest"], row["name_2"], row["name_3"]}) == 3
        assert row["match_2"].startswith(str(known / row["name_2"]))
    assert page.count("data:image/jpeg") == 80 and "<b>Zoë" not in page
    (known.parent / "mine.html").write_text("<p>Mine")
    assert command(*identify, "--input=new", "--page=mine.html") == 2

    real = versions.signatures
    only = "encoder", "identify_bytes"
    monkeypatch.setattr(
        versions,
        "signatures",
        lambda *a, **k: {n: f for n, f in real(*a, **k).items() if n in only},
    )
    assert command("export.saved_model", *identify[1:4], "--output_dir=served") == 0
    extra = known.parent / "served/1/assets.extra"
    assert json.loads((extra / "model_card.json").read_text())["gallery"]["names"] == 10
    assert b"identify_bytes" in (extra / "tf_serving_warmup_requests").read_bytes()
    loaded = tf.saved_model.load("served/1")
    for stand_in in (rest_stand_in, grpc_stand_in):
        capsys.readouterr()
        with stand_in(loaded) as address:
            inputs = f"--input={','.join(map(str, files))}"
            assert command("export.client", f"--server={address}", "--identify", inputs) == 0
        served = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
        assert [one["name"] for one in served] == [row["name"] for row in answers]
        scores = [[float(one["score"]) for one in side] for side in (served, answers)]
        np.testing.assert_allclose(*scores, atol=2e-4)


def test_an_audit_finds_what_was_planted_and_changes_nothing(run, known):
    (known / "p1/0.png").rename(known / "p2/=moved.png")
    save(known / "p3/again.jpg", gentle(203, 1).resize((48, 32)), quality=95)
    for number in range(5, 9):
        save(known / "twin" / f"{number}.png", gentle(204, number))
    before = checksum(known)
    for _ in range(2):
        assert command("launch.audit", f"--run_dir={run}", "--input=known") == 0
    folder = known.parent / "audit"
    first = rows(folder / "mislabelled.csv")[0]
    assert [*first.values()][:3] == ["known/p2/=moved.png", "p2", "p1"]
    copies = [(row["path"], row["original"]) for row in rows(folder / "duplicates.csv")]
    assert copies == [("known/p3/again.jpg", "known/p3/1.png")]
    assert [*rows(folder / "same_subjects.csv")[0].values()][:2] == ["p4", "twin"]
    page = (folder / "audit.html").read_text()
    assert "data:image/jpeg" in page and "<b>Zoë" not in page and checksum(known) == before


def test_clusters_can_train_the_next_model(run, known):
    assert command("launch.cluster", f"--run_dir={run}", "--input=known", "--output=out/c.csv") == 0
    table = rows(known.parent / "out/c.csv")
    truth, found = [row["path"].split("/")[-2] for row in table], [row["cluster"] for row in table]
    assert adjusted_rand_score(truth, found) > 0.5
    dataset = data.open_dataset("folder", known.parent / "out/c.csv", image_size=16)
    assert set(dataset.names) == set(found) and len(dataset.read(dataset.splits).images) == 60


@pytest.mark.usefixtures("no_export")
@eager_steps()
def test_the_same_subjects_in_train_and_test_are_scored_as_known(run, known, capsys):
    for product, number in np.ndindex(12, 5):
        split = {3: "val", 4: "test"}.get(number, "train")
        path = known.parent / "shop" / split / NAMES[product] / f"{number}.png"
        save(path, gentle(200 + product, number))
    shutil.copy(known / "p1/0.png", "shop/test/p1/copy.png")
    assert train("shop", "run", *PLAIN, "--steps=3") == 0
    printed, results = capsys.readouterr().out, read_results(known.parent / "run/metrics.json")
    assert "on 12 classes (36 images)" in printed and "unseen" not in printed
    assert "New photos of known subjects: among 12 names with up to 3" in printed
    assert not (results.few_shot or results.recognition)
    assert [note[:23] for note in results.notes if "Not scored" in note] == [
        "Not scored: 1 example w"
    ]
    assert "New photos of known subjects" in (known.parent / "run/report.html").read_text()

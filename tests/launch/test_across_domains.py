"""The commands, on the models and data of Vowels et al."""

import csv
import dataclasses
import json
import signal

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gvae_tf import NestedVAE
from gvae_tf.evaluation import probes
from gvae_tf.results import read_results
from gvae_tf.sweep.findings import Cell, Findings
from gvae_tf.sweep.formats import as_csv, as_markdown, as_page
from gvae_tf.training.run_directory import RunDirectory
from tests.data.domain_files import write_faces, write_mnist
from tests.launch.commands import (
    NARROW,
    at_step,
    checkpoint_values,
    command,
    copying,
    eager_steps,
    last_error,
    train,
    train_step,
)

pytestmark = pytest.mark.usefixtures("short_curves")


@pytest.fixture(scope="module")
def files(tmp_path_factory, small_cells):
    folder = tmp_path_factory.mktemp("files")
    write_mnist(folder / "mnist")
    write_faces(folder / "utkface")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(probes, "TREES", 25)
        patch.setattr(probes, "PAIRS", 200)
        yield folder


@pytest.fixture(scope="module")
def faces_run(files, tmp_path_factory):
    run_dir = tmp_path_factory.mktemp("runs") / "faces"
    short = ("--faces_per_sex=8", "--steps=30", "--batch_size=4", *NARROW, f"--run_dir={run_dir}")
    faces = ("--flagfile=utkface.flags", f"--data_dir={files}", "--checkpoint_steps=13")
    with copying(run_dir, 13, run_dir.with_name("broken")):
        assert command("launch.train", *faces, *short) == 0
    return run_dir


def test_a_nested_run(faces_run):
    scores = json.loads((faces_run / "metrics.json").read_text())
    assert scores["data_options"] == {"white_percent": 50, "faces_per_sex": 8}
    # The faces have their sex written in a corner.
    assert scores["domains"]["pixels"]["f1"]["Black"] == {"female": 1, "male": 1}
    assert set(scores["domains"]["latent"]["f1"]) == {"Black", "White"}
    tags = EventAccumulator(str(faces_run / "logs")).Reload().Tags()["tensors"]
    assert {*NestedVAE.TERMS, "effective_dims/latent"} <= set(tags)
    page = (faces_run / "report.html").read_text(encoding="utf-8")
    assert f"<td>{scores['domains']['content']['f1']['White']['male']:.3f}</td>" in page
    assert (page.count("<img"), "never saw" in page, "classes that it" in page) == (6, True, False)
    assert "transformation" not in (faces_run / "flags.txt").read_text()


@pytest.mark.usefixtures("no_export", "no_report")
def test_a_stopped_nested_run_resumes_to_the_unbroken_runs_state(faces_run, monkeypatch, capsys):
    broken = faces_run.with_name("broken")
    at_step(monkeypatch, 29, lambda: signal.raise_signal(signal.SIGTERM))
    repeat = ("launch.train", f"--flagfile={faces_run / 'flags.txt'}", f"--run_dir={broken}")
    assert (command(*repeat), command(*repeat)) == (130, 0)
    assert "from step 13" in capsys.readouterr().out
    np.testing.assert_equal(checkpoint_values(broken), checkpoint_values(faces_run))
    assert read_results(broken / "metrics.json").domains == (
        read_results(faces_run / "metrics.json").domains
    )


@pytest.mark.usefixtures("no_export")
def test_shrunk_outer_means_are_a_collapse(files, tmp_path, capsys):
    shrinking = ("--outer_weight=0", "--nested_weight=1", "--steps=400", "--learning_rate=0.01")
    arguments = ("--flagfile=rotated_mnist.flags", f"--data_dir={files}", f"--run_dir={tmp_path}")
    assert command("launch.train", *arguments, *shrinking, *NARROW, "--nested_training=joint") == 1
    output = "".join(capsys.readouterr())
    assert "The run collapsed: the outer means have shrunk" in output
    assert "--nested_training=detached" in output
    assert "F1" not in output
    first, *_, last = RunDirectory(tmp_path).load_model()[1].points
    assert last.terms["latent_spread"] < first.terms["latent_spread"] / 5


@eager_steps()
def test_init_from_takes_the_nested_weights_too_and_refuses_other_kinds(
    faces_run, tmp_path, capsys
):
    start = (f"--flagfile={faces_run / 'flags.txt'}", f"--init_from={faces_run}", "--steps=1")
    assert command("launch.train", *start, "--model=beta_vae", f"--run_dir={tmp_path}") == 1
    assert "fit --model=nested_vae, not beta_vae" in last_error(capsys)
    train_step(tmp_path, *start, "--seed=5")
    first, second = (RunDirectory(path).load_model()[0].nested for path in (faces_run, tmp_path))
    np.testing.assert_allclose(second.get_weights()[0], first.get_weights()[0], atol=1e-3)


@pytest.mark.usefixtures("no_export")
def test_a_single_code_model_on_unseen_classes(tmp_path, capsys):
    assert train(tmp_path, "--model=dip_vae_ii", "--grouping=across_domains", "--mmd_weight=5") == 0
    output, results = capsys.readouterr().out, read_results(tmp_path / "metrics.json")
    assert "--mmd_weight does not apply to dip_vae_ii" in output
    assert f"{results.few_shot[1].mean:.1f} ±" in output
    assert (results.leak, results.swap_error, results.domains) == (None, None, None)


@pytest.mark.usefixtures("no_export", "no_report")
def test_a_sweep_over_angles(files, tmp_path, capsys):
    sweep = ("--flagfile=leave_one_angle_out.flags", "--left_out_angles=0,30", "--models=info_vae")
    short = ("--seeds=1", "--steps=60", f"--data_dir={files}", f"--output_dir={tmp_path}")
    narrow = tmp_path / "narrow.flags"
    narrow.write_text("\n".join(["--flagfile=rotated_mnist.flags", *NARROW]))
    assert command("launch.reproduce", *sweep, f"--presets={narrow}", *short) == 0
    runs = {a: tmp_path / f"left_out_angle={a}/rotated_mnist-info_vae-0" for a in ("0", "30")}
    for row in csv.DictReader((tmp_path / "table.csv").open()):
        study = read_results(runs[row["left_out_angle"]] / "metrics.json").domains
        scores = {"InfoVAE": study.content, "raw pixels": study.pixels, "chance": study.chance}
        assert list(study.content.f1) == [row["left_out_angle"]]
        assert float(row["digit_f1"]) == pytest.approx(scores[row["method"]].macro_f1, abs=1e-5)
    assert "| method | F1 at 0 | F1 at 30 | mean F1 | adjusted parity |" in capsys.readouterr().out
    assert command("launch.evaluate", f"--run_dir={runs['0']}", f"--compare_with={runs['30']}") == 1
    assert "has --left_out_angle=30: compare with" in last_error(capsys)


def test_the_faces_table_has_our_seeds_beside_the_papers_figures(faces_run):
    results = read_results(faces_run / "metrics.json")

    def scoring(f1):
        cells = {race: {"female": f1, "male": 0.5} for race in ("Black", "White")}
        content = dataclasses.replace(results.domains.content, f1=cells, adjusted_parity=f1)
        return dataclasses.replace(
            results, domains=dataclasses.replace(results.domains, content=content)
        )

    findings = Findings(
        [
            Cell("utkface", "nested_vae", runs, data_options={"white_percent": percent})
            for percent, runs in (
                (90, [scoring(0.6), scoring(0.8)]),
                (50, [scoring(0.9), scoring(0.9)]),
                (40, []),
            )
        ]
    )
    text = as_markdown(findings)
    assert "| NestedVAE | 90 | 0.700 ± 0.141 | 0.500 ± 0.000 | 0.700 ± 0.141 |" in text
    assert "| NestedVAE | 0.600 ± 0.071 | 0.700 ± 0.000 | 0.650 ± 0.035 | 0.800 ± 0.071 |" in text
    assert "| NestedVAE (paper) | 50 | 0.625 | 0.692 | 0.646 | 0.703 |" in text
    assert "| DIP-VAE-I (paper) | 90 | 0.434 | 0.564 | 0.415 | 0.538 |" in text
    assert "not unseen" in as_csv(findings)
    assert as_page(findings).count("<img") == 2

import csv
import dataclasses
import shutil

import pytest

from gvae_tf.errors import DivergedError, UserError
from gvae_tf.evaluation.few_shot import Score
from gvae_tf.files import write_json
from gvae_tf.results import read_results
from gvae_tf.sweep.findings import Cell, Findings
from gvae_tf.sweep.formats import as_csv, as_markdown, as_page
from gvae_tf.sweep.runner import sweep
from gvae_tf.training.run_directory import RunDirectory
from tests.launch.commands import command, last_error

pytestmark = pytest.mark.usefixtures("few_swaps", "short_curves")


def scoring(results, percent):
    return dataclasses.replace(results, few_shot={1: Score(percent, 0), 5: Score(90, 0)})


@pytest.mark.usefixtures("no_export", "no_report")
def test_the_command_reuses_runs_trains_the_rest_and_skips_missing_data(finished, tmp_path, capsys):
    shutil.copytree(finished, tmp_path / "drawn_sprites-gvae-0")
    sweep_command = (
        "launch.reproduce",
        f"--presets={finished / 'flags.txt'},yaleb.flags",
        "--models=gvae,vae",
        "--seeds=1",
        f"--data_dir={finished}",
        f"--output_dir={tmp_path}",
    )
    assert command(*sweep_command) == 0
    output = capsys.readouterr().out
    assert "Training vae" in output
    assert "Training gvae" not in output
    table = {row["method"]: row for row in csv.DictReader((tmp_path / "table.csv").open())}
    assert list(table) == ["GVAE", "VAE", "colour histogram", "raw pixels", "chance", ""]
    expected = read_results(finished / "metrics.json").few_shot[1].mean
    assert float(table["GVAE"]["1_shot"]) == pytest.approx(expected, abs=1e-3)
    for name in ("table.md", "table.html"):
        assert "Not run, for lack of its data" in (tmp_path / name).read_text(encoding="utf-8")
    assert command(*sweep_command) == 0
    assert "Training" not in capsys.readouterr().out
    assert command(*sweep_command, "--steps=31") == 1
    assert "had another budget" in last_error(capsys)


@pytest.fixture
def scripted(finished):
    """Sweeps with a trainer whose outcome for each seed is given."""
    manifest = RunDirectory(finished).read_manifest()
    results = read_results(finished / "metrics.json")

    def run_sweep(folder, outcomes, seeds):
        def train(settings, run):
            outcome = outcomes.pop(settings.training.seed)
            fingerprint = "other" if outcome == "other data" else "same"
            run.write_manifest(
                dataclasses.replace(
                    manifest, settings=settings.values(), data_fingerprint=fingerprint
                )
            )
            if outcome == "diverges":
                raise DivergedError("NaN")
            collapsed = "dead" if outcome == "collapses" else None
            write_json(run.metrics, dataclasses.replace(results, collapsed=collapsed))
            run.seal(run.metrics)
            return read_results(run.metrics)

        *_, findings = sweep([RunDirectory(finished).read_settings()], seeds, folder, train)
        return findings

    return run_sweep


def test_collapsed_runs_are_replaced_three_times_at_most(scripted, tmp_path):
    outcomes = {0: "collapses", 1000: "diverges", 2000: "works", 2: "works"}
    outcomes |= dict.fromkeys([1, 1001, 2001, 3001], "collapses")
    findings = scripted(tmp_path, outcomes, seeds=3)
    (cell,) = findings.cells
    assert (len(cell.runs), cell.replaced, cell.given_up, outcomes) == (2, 5, 1, {})
    assert "1 of the seeds collapsed in every replacement" in as_markdown(findings)


def test_runs_on_different_data_make_no_table(scripted, tmp_path):
    with pytest.raises(UserError, match="has other data"):
        scripted(tmp_path, {0: "works", 1: "other data"}, seeds=2)


def test_the_table_has_mean_and_sd_over_seeds_beside_the_papers(finished):
    results = read_results(finished / "metrics.json")
    cell = Cell("kth", "mlvae", [scoring(results, percent) for percent in (20, 30, 40)])
    findings = Findings([cell], skipped={"norb": "<script> is missing"})
    assert "| MLVAE | 30.0 ± 10.0 | 90.0 ± 0.0 | 30.1 ± 0.6 | 55.3 ± 0.8 |" in as_markdown(findings)
    for text in (as_markdown(findings), as_csv(findings), as_page(findings)):
        assert "the data differ" in text
    assert "<script>" not in as_page(findings)

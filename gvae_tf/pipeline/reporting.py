"""The fourth step: from the scores and the pictures to report.html, with no model and no data."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gvae_tf.errors import UserError
from gvae_tf.files import DAMAGED_ARCHIVE, write_text
from gvae_tf.report.run_page import run_page
from gvae_tf.results import Results, read_results
from gvae_tf.training.run_directory import RunDirectory


def report(
    run: RunDirectory, output_dir: str | Path | None = None, compare_with: Sequence[str | Path] = ()
) -> Path:
    """Of what `score` wrote to `output_dir`, beside the scored runs in `compare_with`."""
    output = RunDirectory(output_dir or run.path)
    results = read_results(output.metrics)
    rivals = [_rival(RunDirectory(path), results) for path in compare_with]
    try:
        with output.pictures.open("rb") as file, np.load(file) as stored:
            pictures = dict(stored)
    except DAMAGED_ARCHIVE as error:
        raise UserError(f"{output.pictures} is missing or damaged: score the run again.") from error
    flags = run.read_manifest().settings
    write_text(output.report, run_page(results, rivals, pictures, run.read_history(), flags))
    if output.manifest.exists():
        with run.locked():
            output.seal(output.report)
    return output.report


def _rival(run: RunDirectory, ours: Results) -> Results:
    results = read_results(run.metrics)
    if (results.dataset, results.split) != (ours.dataset, ours.split):
        raise UserError(
            f"{run.path} was scored on the {results.split} split of {results.dataset}: "
            f"compare with a run on the {ours.split} split of {ours.dataset}."
        )
    for name, value in results.data_options.items():
        if value != ours.data_options[name]:
            raise UserError(
                f"{run.path} has --{name}={value}: compare with a run on the same data, "
                f"--{name}={ours.data_options[name]}."
            )
    if results.scored_fingerprint not in (None, ours.scored_fingerprint):
        raise UserError(f"{run.path} was scored on other images: compare with a run on these.")
    return results

"""A run as five steps from files to files: prepare, train, score, report and export."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gvae_tf.config import Run
from gvae_tf.errors import CollapsedError
from gvae_tf.pipeline.exporting import export, export_litert, mend_export
from gvae_tf.pipeline.preparing import Given, prepare
from gvae_tf.pipeline.reporting import report
from gvae_tf.pipeline.scoring import score, score_splits
from gvae_tf.pipeline.training import train, train_and_hold
from gvae_tf.report.verdict import collapse_advice
from gvae_tf.results import Results, read_results
from gvae_tf.training.run_directory import RunDirectory

__all__ = ["evaluate", "export", "export_litert", "prepare", "report", "run_all", "score", "train"]


def run_all(
    settings: Run, run: RunDirectory, dataset: Given = None, networks: Sequence[Any] = ()
) -> Results:
    """Takes each step whose files are missing or damaged. `train` describes the arguments.

    Raises:
        CollapsedError: once the report is written, in place of the export.
        SystemExit: in a worker other than the chief, which has no run to give.
    """
    with train_and_hold(settings, run, dataset, networks) as splits:
        if splits is None:
            sys.exit()
        was_whole = run.is_intact(run.metrics, run.pictures, run.reference_codes)
        if not was_whole:
            print("Scoring and drawing the report.", flush=True)
            score_splits(run, run.load_model(), splits, run)
        if not (was_whole := was_whole and run.is_intact(run.report)):
            report(run)
        _refuse_collapsed(results := read_results(run.metrics), run)
        # After the scores, which go on the model card.
        if not mend_export(run) and was_whole:
            print(f"The run is finished, at step {results.steps:,}. A larger budget goes on.")
        return results


def evaluate(
    run: RunDirectory,
    output_dir: str | Path | None = None,
    compare_with: Sequence[str | Path] = (),
    **data: Any,
) -> Results:
    """`score` and then `report`."""
    results = score(run, output_dir, **data)
    report(run, output_dir, compare_with)
    _refuse_collapsed(results, RunDirectory(output_dir or run.path))
    return results


def _refuse_collapsed(results: Results, run: RunDirectory) -> None:
    if results.collapsed:
        raise CollapsedError(
            f"The run collapsed: {results.collapsed}. It has no scores and is not exported. "
            f"{collapse_advice(results)} {run.report} shows how it went."
        )

"""Runs data sets x models x seeds, and replaces the runs that collapse."""

import gc
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import keras

from gvae_tf.config import Run
from gvae_tf.errors import CollapsedError, DivergedError, UserError
from gvae_tf.pipeline.preparing import dataset_of
from gvae_tf.results import Results, read_results
from gvae_tf.sweep.findings import Cell, Findings
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.schedule import is_finished

MOST_REPLACEMENTS = 3
SEED_STRIDE = 1000  # Between a seed and its replacement.

Train = Callable[[Run, RunDirectory], Results]


def sweep(plans: Sequence[Run], seeds: int, folder: Path, train: Train) -> Iterator[Findings]:
    """Gives the findings after each run. `plans` has the settings of each data set and model.

    Seeds are the outer loop, so that a sweep that is cut short has a figure in every cell.
    """
    findings = Findings(
        [Cell(p.dataset, p.model, data_options=p.data_options.values()) for p in plans]
    )
    fingerprints: dict[tuple[str, str, int], str] = {}
    for seed in range(seeds):
        for plan, cell in zip(plans, findings.cells, strict=True):
            variant = "-".join(f"{name}={value}" for name, value in cell.data_options.items())
            for attempt in range(MOST_REPLACEMENTS + 1):
                settings = plan.replacing(seed=seed + attempt * SEED_STRIDE)
                run = RunDirectory(folder / variant / settings.name)
                results = _finished(run, settings)
                if results is None and not _has_data(settings, findings):
                    break
                results = results or _train(train, run, settings)
                manifest = run.read_manifest()
                key = plan.dataset, variant, manifest.format_version
                earlier = fingerprints.setdefault(key, manifest.data_fingerprint)
                if manifest.data_fingerprint != earlier:
                    raise UserError(
                        f"{run.path} has other data than earlier runs: give a new --output_dir."
                    )
                if results is not None and not results.collapsed:
                    cell.runs.append(results)
                    break
                if attempt < MOST_REPLACEMENTS:
                    cell.replaced += 1
                else:
                    cell.given_up += 1
            yield findings


def _finished(run: RunDirectory, settings: Run) -> Results | None:
    run.check_usable(settings)
    if not run.manifest.exists():
        return None
    # A run that went on from a smaller budget had another schedule than its neighbours.
    earlier = run.read_settings().training
    if (earlier.steps, earlier.minutes) != (settings.training.steps, settings.training.minutes):
        raise UserError(f"{run.path} had another budget: repeat it, or give a new --output_dir.")
    if not run.is_intact(run.metrics):
        return None
    results = read_results(run.metrics)
    history = run.read_history()
    is_done = results.steps == history.step and is_finished(run.read_settings(), history)
    return results if is_done else None


def _has_data(settings: Run, findings: Findings) -> bool:
    if settings.dataset not in findings.skipped:
        try:
            dataset_of(settings)
        except UserError as error:
            findings.skipped[settings.dataset] = str(error)
            print(f"Skipping {settings.dataset}: {error}", flush=True)
    return settings.dataset not in findings.skipped


def _train(train: Train, run: RunDirectory, settings: Run) -> Results | None:
    try:
        return train(settings, run)
    except (CollapsedError, DivergedError) as error:
        print(error, flush=True)
        return None
    finally:
        # A finished run's graphs hold its whole data set.
        keras.backend.clear_session()
        gc.collect()

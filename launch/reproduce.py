"""Trains data sets x models x seeds and writes the paper's table. Run again, it resumes."""

import functools
from pathlib import Path

from absl import flags

from launch.command import parse, run_command
from launch.flag_types import (
    POSITIVE,
    Parser,
    choice,
    define,
    later_one_wins,
    path,
    several,
    whole_number,
)
from launch.flagfiles import expand
from launch.run_flags.data import ANGLE, DATA_DIR, EVAL_SPLITS, PERCENT, TRAINING_CLASSES
from launch.run_flags.model import MODELS
from launch.run_flags.training import STEPS
from launch.train import train_in
from launch.train_flags import settings_from, train_flags

PASSED_ON = ("eval_split", "training_classes", "minutes", "steps")
# The flags of launch.train that a sweep can vary, by the name of the list here.
VARIED = {"left_out_angles": "left_out_angle", "white_percents": "white_percent"}


def reproduce_flags() -> flags.FlagValues:
    values = flags.FlagValues()
    flag = functools.partial(define, values)
    flagfile = Parser(lambda name: name if expand([f"--flagfile={name}"]) else None, "a flagfile")
    flag(
        "presets",
        several(flagfile),
        None,
        "A training flagfile for each data set, with commas; --flagfile=table1.flags sets it.",
        required=True,
    )
    flag("models", several(choice(MODELS)), "gvae,mlvae,vae", "With commas.")
    flag("left_out_angles", several(ANGLE), None, "rotated_mnist: those to run, with commas.")
    flag("white_percents", several(PERCENT), None, "utkface: those to run, with commas.")
    flag("seeds", whole_number(1, 1000), 3, "Runs for each data set and model.")
    flag("data_dir", DATA_DIR, None, "A folder that holds all the data sets. Else they download.")
    flag("output_dir", path(), "runs/table", "For the runs and the table.")
    flag("eval_split", choice(EVAL_SPLITS), None, "In place of each preset's.")
    flag("training_classes", TRAINING_CLASSES, None, "Trains on only so many classes.")
    flag("minutes", POSITIVE, None, "In place of each preset's budget.")
    flag("steps", STEPS, None, "In place of each preset's budget.")
    later_one_wins(values, "steps", "minutes")
    return values


def plan(values: flags.FlagValues) -> list[flags.FlagValues]:
    """The flags of launch.train for each preset, variant of its data, and model."""
    from gvae_tf.data import DATASETS, OPTIONS

    given = [f"--{name}={values[name].value}" for name in PASSED_ON if values[name].value]
    presets = [f"--flagfile={preset}" for preset in values.presets]
    datasets = [parse(train_flags(), [preset]).dataset for preset in presets]
    if len(set(datasets)) < len(datasets):
        raise flags.Error("Two of --presets have one data set: give each its own --output_dir.")

    def variants(dataset: str) -> list[list[str]]:
        return [
            [f"--{option}={value}"]
            for name, option in VARIED.items()
            if option in OPTIONS[dataset]
            for value in dict.fromkeys(values[name].value or ())
        ] or [[]]

    plans = [
        parse(train_flags(), [preset, f"--model={model}", *variant, *given])
        for preset, dataset in zip(presets, datasets, strict=True)
        for variant in variants(dataset)
        for model in dict.fromkeys(values.models)
    ]
    for run in plans:
        if run.dataset not in DATASETS or DATASETS[run.dataset].SOURCE is not None:
            run.data_dir = run.data_dir or values.data_dir
    return plans


def main(values: flags.FlagValues) -> None:
    from gvae_tf.errors import UserError
    from gvae_tf.sweep.formats import as_markdown, write_tables
    from gvae_tf.sweep.runner import sweep
    from gvae_tf.training.cluster import named_workers
    from gvae_tf.training.device import share_cores

    if named_workers() > 1:
        raise UserError("A sweep runs on one machine: unset TF_CONFIG.")
    folder = Path(values.output_dir)
    plans = [settings_from(run) for run in plan(values)]
    share_cores(plans)
    for findings in sweep(plans, values.seeds, folder, train_in):
        # With nothing to show, an earlier table stays.
        if findings.by_dataset():
            write_tables(findings, folder)
    if not findings.by_dataset():
        raise UserError("None of the data sets was found: give their folder as --data_dir.")
    print(f"\n{as_markdown(findings)}\nTable: {folder / 'table.html'}, with table.md and table.csv")


if __name__ == "__main__":
    run_command(__doc__, reproduce_flags(), main)

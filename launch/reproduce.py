"""Trains data sets x models x seeds and writes the paper's table. Run again, it resumes."""

from pathlib import Path

from gvae_tf.config.data import BUILT_IN
from gvae_tf.config.kinds import NAME, PATH, whole_number
from gvae_tf.config.run import Run
from gvae_tf.errors import SettingError, UserError
from launch.command import parse, run_command
from launch.flag_types import SETTINGS, Flags
from launch.train_flags import train_flags

PASSED_ON = ("eval_split", "training_classes", "minutes", "steps", "all_measures")
# The flags of launch.train that a sweep can vary. The list of each has its name in the plural.
VARIED = ("left_out_angle", "white_percent")


def reproduce_flags() -> Flags:
    values = Flags()
    values.add(
        "presets",
        NAME,
        "A training flagfile for each data set, with commas; --flagfile=table1.flags sets it.",
        required=True,
        several=True,
    )
    values.add("models", SETTINGS["model"].kind, "With commas.", "gvae,mlvae,vae", several=True)
    for name in VARIED:
        values.add(f"{name}s", SETTINGS[name].kind, f"Each --{name}, with commas.", several=True)
    values.add("seeds", whole_number(1, 1000), "Runs for each data set and model.", 3)
    values.add_setting("data_dir", "A folder that holds all the data sets. Else they download.")
    values.add("output_dir", PATH, "For the runs and the table.", "runs/table")
    for name in PASSED_ON:
        values.add_setting(name, "In place of each preset's.")
    values.let_the_later_budget_win()
    return values


def plan(values: Flags) -> list[Run]:
    """The settings of each preset, variant of its data, and model."""

    def settings(preset: str, *arguments: str) -> Run:
        given = [f"--{name}={values[name].value}" for name in PASSED_ON if values[name].value]
        return parse(train_flags(), [f"--flagfile={preset}", *arguments, *given]).settings()

    presets = {preset: settings(preset) for preset in values.presets}
    if len({run.dataset for run in presets.values()}) < len(values.presets):
        raise SettingError("Two of --presets have one data set: give each its own --output_dir.")
    plans = []
    for preset, run in presets.items():
        variants = [
            {name: value}
            for name in VARIED
            if name in run.data_options.declared()
            for value in dict.fromkeys(values[f"{name}s"].value or ())
        ]
        has_files = run.dataset not in BUILT_IN or BUILT_IN[run.dataset].load().SOURCE
        data_dir = run.data.data_dir or (values.data_dir if has_files else None)
        plans += [
            settings(preset, f"--model={model}").replacing(data_dir=data_dir, **variant)
            for variant in variants or [{}]
            for model in dict.fromkeys(values.models)
        ]
    return plans


def main(values: Flags) -> None:
    from gvae_tf.pipeline import run_all
    from gvae_tf.sweep.formats import as_markdown, write_tables
    from gvae_tf.sweep.runner import sweep
    from gvae_tf.training.cluster import named_workers
    from gvae_tf.training.device import share_cores

    if named_workers() > 1:
        raise UserError("A sweep runs on one machine: unset TF_CONFIG.")
    folder = Path(values.output_dir)
    plans = plan(values)
    share_cores(plans)
    for findings in sweep(plans, values.seeds, folder, run_all):
        # With nothing to show, an earlier table stays.
        if findings.by_dataset():
            write_tables(findings, folder)
    if not findings.by_dataset():
        raise UserError("None of the data sets was found: give their folder as --data_dir.")
    print(f"\n{as_markdown(findings)}\nTable: {folder / 'table.html'}, with table.md and table.csv")


if __name__ == "__main__":
    run_command(__doc__, reproduce_flags(), main)

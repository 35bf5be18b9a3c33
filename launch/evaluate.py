"""Scores a run and writes its report again; on other data, into --output_dir."""

import functools

from absl import flags

from launch.command import run_command
from launch.flag_types import choice, define, path, paths
from launch.run_flags.data import DATA_DIR, DATASETS, EVAL_SPLITS, own_data_flags
from launch.run_flags.training import RUN_DIR
from launch.user_files import run_flag


def evaluate_flags() -> flags.FlagValues:
    values = flags.FlagValues()
    flag = functools.partial(define, values)
    run_flag(values)
    flag("output_dir", path(), None, "For metrics.json and report.html. Default: the run's.")
    flag("dataset", choice(DATASETS), None, "The data set to score on. Default: the run's.")
    flag("data_dir", DATA_DIR, None, "Its files. Default: the run's, or else a download.")
    flag(
        "eval_split",
        choice(EVAL_SPLITS),
        None,
        "test or validation. Default: the run's, or all the groups of a new folder.",
    )
    flag("compare_with", paths(RUN_DIR), None, "Runs to show beside this one, with commas.")
    own_data_flags(flag)
    flags.DEFINE_boolean(
        "new_subjects",
        False,
        "Says that the run trained on none of these subjects, even where their names are the same.",
        values,
    )
    return values


def main(values: flags.FlagValues) -> None:
    from gvae_tf.report.summary import summary
    from gvae_tf.training.run_directory import RunDirectory
    from gvae_tf.workflows.evaluate import evaluate

    results = evaluate(
        **{name: value for name, value in values.flag_values_dict().items() if value}
    )
    print(
        f"{summary(results)}\n\nReport: {RunDirectory(values.output_dir or values.run_dir).report}"
    )


if __name__ == "__main__":
    run_command(__doc__, evaluate_flags(), main)

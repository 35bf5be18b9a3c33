"""Scores a run and writes its report again; on other data, into --output_dir."""

from gvae_tf.config.kinds import PATH, RUN_DIR, SWITCH
from gvae_tf.config.layout import Layout
from launch.command import run_command
from launch.flag_types import Flags


def evaluate_flags() -> Flags:
    values = Flags()
    values.add_run_dir()
    values.add("output_dir", PATH, "For metrics.json and report.html. Default: the run's.")
    values.add_setting("dataset", "The data set to score on. Default: the run's.")
    values.add_setting("data_dir", "Its files. Default: the run's, or else a download.")
    values.add_setting(
        "eval_split", "test or validation. Default: the run's, or all the groups of a new folder."
    )
    values.add("compare_with", RUN_DIR, "Runs to show beside this one, with commas.", several=True)
    of_tfds = "tfds_name", "group_feature", "image_feature", "content_factors"
    for name in (*Layout.declared(), "frame_step", *of_tfds):
        values.add_setting(name)
    values.add(
        "new_subjects",
        SWITCH,
        "Says that the run trained on none of these subjects, even where their names are the same.",
    )
    values.add(
        "feature_distance",
        SWITCH,
        "Also measures swaps with DINOv2, which it downloads. Default: if the run used the hub.",
    )
    return values


def main(values: Flags) -> None:
    from gvae_tf.pipeline import evaluate
    from gvae_tf.report.summary import summary
    from gvae_tf.training.run_directory import RunDirectory

    given = {name: value for name, value in values.flag_values_dict().items() if value}
    results = evaluate(RunDirectory(given.pop("run_dir")), **given)
    report = RunDirectory(values.output_dir or values.run_dir).report
    print(f"{summary(results)}\n\nReport: {report}")


if __name__ == "__main__":
    run_command(__doc__, evaluate_flags(), main)

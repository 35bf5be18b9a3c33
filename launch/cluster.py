"""Sorts unlabelled pictures into subjects, and writes a CSV file that launch.train reads."""

from launch.command import check_output, report_notes, run_command
from launch.flag_types import COSINE, INPUT, INPUT_HELP, Flags, output_file


def cluster_flags() -> Flags:
    values = Flags()
    values.add_run_dir()
    values.add("input", INPUT, INPUT_HELP, required=True)
    values.add("output", output_file(".csv"), "A CSV file of path and cluster.", "clusters.csv")
    values.add(
        "threshold",
        COSINE,
        "The mean cosine at which two clusters join. Higher gives more. Default: it is fitted.",
    )
    values.add_setting("columns")
    values.add_setting("frame_step", default=1)
    return values


def main(values: Flags) -> None:
    from gvae_tf.use import TrainedModel

    check_output(values.output, [values.input], b"path,cluster\r\n")
    model = TrainedModel(values.run_dir)
    clusters = model.cluster(values.input, values.threshold, values.frame_step, values.columns)
    clusters.save(values.output)
    report_notes(clusters.notes)
    print(f"{clusters.summary()} {values.output} lists them.")


if __name__ == "__main__":
    run_command(__doc__, cluster_flags(), main)

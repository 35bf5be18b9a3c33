"""Trains a model, scores it, writes its report and exports it. Run again, it resumes."""

from pathlib import Path

from launch.command import run_command
from launch.flag_types import SETTINGS
from launch.train_flags import TrainFlags, train_flags


def main(values: TrainFlags) -> None:
    from gvae_tf.pipeline import run_all
    from gvae_tf.report.summary import summary
    from gvae_tf.training.device import share_cores
    from gvae_tf.training.run_directory import RunDirectory

    settings = values.settings()
    share_cores([settings])
    for name in sorted(SETTINGS.keys() - settings.values().keys()):
        if values[name].value not in (None, SETTINGS[name].default):
            print(f"--{name} does not apply to {settings.model} on {settings.dataset}.")
    run = RunDirectory(values.run_dir or Path("runs", settings.name))
    print(f"\n{summary(run_all(settings, run))}\n")
    print(f"Report:     {run.report}")
    print(f"SavedModel: {run.newest_export}")


if __name__ == "__main__":
    run_command(__doc__, train_flags(), main)

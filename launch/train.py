"""Trains a model, scores it, writes its report and exports it. Run again, it resumes."""

import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from absl import flags

from launch.command import run_command
from launch.flagfiles import flagfile_text
from launch.train_flags import settings_from, train_flags

if TYPE_CHECKING:
    from gvae_tf.results import Results
    from gvae_tf.training.settings import Settings


def train_in(run_dir: Path, settings: "Settings") -> "Results":
    """Trains, and keeps a flagfile that repeats the run in its directory.

    A worker other than the chief has no results, and ends here.
    """
    from gvae_tf.files import write_text
    from gvae_tf.training.run_directory import RunDirectory
    from gvae_tf.workflows.train import train

    run = RunDirectory(run_dir)

    def record(repeating: "Settings") -> None:
        write_text(run.flags, flagfile_text(dataclasses.asdict(repeating)))

    if (results := train(settings, run, record)) is None:
        sys.exit()
    return results


def main(values: flags.FlagValues) -> None:
    from gvae_tf.report.summary import summary
    from gvae_tf.serving.versions import newest_version
    from gvae_tf.training.device import share_cores
    from gvae_tf.training.run_directory import RunDirectory

    settings = settings_from(values)
    share_cores([settings])
    for name, value in vars(settings).items():
        if value is None and values[name].value not in (None, values[name].default):
            print(f"--{name} does not apply to {settings.model} on {settings.dataset}.")
    run = RunDirectory(values.run_dir or Path("runs", settings.name))
    print(f"\n{summary(train_in(run.path, settings))}\n")
    print(f"Report:     {run.report}")
    print(f"SavedModel: {run.saved_model / str(newest_version(run.saved_model))}")


if __name__ == "__main__":
    run_command(__doc__, train_flags(), main)

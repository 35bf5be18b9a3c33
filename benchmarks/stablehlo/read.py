"""Gives the run that `write` began the weights that `run` has trained, as its last checkpoint.

    python -m benchmarks.stablehlo.read RESULT.npz RUN

`launch.train` with the run's flags.txt then scores and exports it.
"""

import json
import sys

import numpy as np

from launch.startup import import_tensorflow


def main(path: str, run_dir: str) -> None:
    from gvae_tf.networks.inventory import assign, named_variables
    from gvae_tf.pipeline import prepare
    from gvae_tf.training.history import History, Point
    from gvae_tf.training.lessons import Lessons
    from gvae_tf.training.run_directory import RunDirectory

    run, result = RunDirectory(run_dir), dict(np.load(path))
    about, settings = json.loads(result.pop("about").item()), run.read_settings()
    model, history = run.restore()[0], History()
    assign(model, result, "")
    for stage in about["stages"]:
        history.stage_ends += [history.mark] * bool(history.step)
        history.step += stage["steps"]
        history.seconds += stage["seconds"]
    lesson = Lessons(model, settings, prepare(settings)[1]).of(settings.stages[-1], history.stage)
    history.points.append(Point(*history.mark, about["stages"][-1]["terms"], lesson.watch()))
    weights = {f"model/{name}": one.numpy() for name, one in named_variables(model).items()}
    with run.locked():
        run.update_manifest(device=f"{about['device']}, through JAX")
        run.checkpoints.save(history, weights, ())
        run.write_flags(settings)


if __name__ == "__main__":
    import_tensorflow()
    main(*sys.argv[1:])

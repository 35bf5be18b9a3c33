"""1-shot on LPC's test classes against the time of training, with the clock stopped to score."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.measuring import table
from benchmarks.training import PAPER, Training
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.few_shot import few_shot
from gvae_tf.training.history import History
from gvae_tf.training.schedule import learning_rate
from launch.startup import import_tensorflow

PAPERS_SCORE = 81.3
RECIPE = ("--flagfile=lpc.flags", "--model=contrastive_gvae")
# The flags, the seconds at which to score, of which the last is the budget, and the seeds.
RUNS = {
    "`contrastive_gvae`": (RECIPE, (5, 7, 10, 14, 20, 30), 3),
    "`gvae`, fast networks": (("--flagfile=lpc.flags",), (5, 10, 20, 30, 60, 90, 120, 150, 180), 1),
    "`gvae`, the paper's settings": (PAPER, (10, 60, 180), 1),
}
Curve = dict[float, float]


def measure(data_dir: str, picture: Path) -> str:
    figure, rows = Figure((6.4, 4), layout="constrained"), []
    axes = figure.subplots()
    for number, (name, (flags, looks, seeds)) in enumerate(RUNS.items()):
        for seed in range(seeds):
            budget = f"--data_dir={data_dir}", f"--minutes={looks[-1] / 60}", f"--seed={seed}"
            # A process sets its threads once, so each run has its own, as under launch.train.
            with ProcessPoolExecutor(1, get_context("spawn"), import_tensorflow) as process:
                curve, steps = process.submit(_curve, (*flags, *budget), looks).result()
            label = None if seed else name.replace("`", "")
            axes.plot(list(curve), list(curve.values()), ".-", color=f"C{number}", label=label)
            reached = next((f"{s:.0f} s" for s in curve if curve[s] >= PAPERS_SCORE), "never")
            last = f"{curve[max(curve)]:.1f}"
            rows.append([name, str(seed), f"{looks[-1]} s", f"{steps:,}", last, reached])
    axes.axhline(PAPERS_SCORE, color="grey", linestyle=":", label="the paper's, on its own sprites")
    axes.set(xscale="log", xlabel="seconds of training", ylabel="1-shot %", ylim=(0, 100))
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.set_xticks([5, 10, 30, 60, 180])
    figure.legend(loc="outside lower center", ncols=2)
    figure.savefig(picture)
    header = (
        "model",
        "seed",
        "budget",
        "steps",
        "1-shot % at its end",
        f"first seen above {PAPERS_SCORE}",
    )
    return table(header, rows)


def _curve(flags: tuple[str, ...], looks: tuple[int, ...]) -> tuple[Curve, int]:
    run = Training(*flags)
    history, coder, scored, curve = History(), Coder(run.model), run.dataset.read(["test"]), {}
    for look in looks:
        start = time.monotonic() - history.seconds
        while history.seconds < look:
            run.steps.take([learning_rate(run.settings, history)])
            history.step, history.seconds = history.step + 1, time.monotonic() - start
        trials = few_shot(coder.encode(scored.images).content, scored.class_ids, [1])
        curve[history.seconds] = trials[1].score.mean
    return curve, history.step

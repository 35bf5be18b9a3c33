"""A step of tuning the trunk, or of drawing, in turns with the same step in PyTorch.

    python -m benchmarks.stage_step trunk|drawing [TORCH_PYTHON [TURNS]]

Each has a process of its own, since the commands give the two different numbers of threads.
"""

import statistics
import sys

from benchmarks.measuring import TUNED_ALLOCATOR, median_seconds, pytorch_step, table, with_range
from launch.startup import import_tensorflow

STEPS = 6
SHARED = ("--dataset=drawn_sprites", "--model=contrastive_gvae", "--training_classes=100")
TUNING = "--stages=trains=trunk optimizer=adam weight_decay=0 batch_size=8 pictures=64"
SIZES = ("--trunk_size=168", "--frozen_blocks=6", "--token_share=0.3")
FLAGS = {
    "trunk": ("--trunk=facebook/dinov2-small", *SIZES, TUNING),
    "drawing": ("--decoder_width=96",),
}


def main(stage: str, torch_python: str = sys.executable, turns: str = "5") -> None:
    from benchmarks.steps import peak_speed
    from benchmarks.training import Training
    from gvae_tf.training.trunk.speed import quicker_precision

    run = Training(*SHARED, *FLAGS[stage])
    images, best = run.settings.stages[-1].images_a_step, ["--bfloat16"]
    # A processor without bfloat16 imitates it, slowly.
    best *= quicker_precision() != "float32"
    ours, plain, tuned, peaks = [], [], [], []
    for _ in range(int(turns)):
        plain.append(pytorch_step(torch_python, stage, STEPS, {}))
        ours.append(images / median_seconds(lambda: run.step(1e-5), STEPS))
        tuned.append(pytorch_step(torch_python, stage, STEPS, TUNED_ALLOCATOR, *best))
        peaks.append(peak_speed())
    speed, peak = statistics.median(ours), max(peaks)
    ratios = ([a / b.speed for a, b in zip(ours, one, strict=True)] for one in (plain, tuned))
    share = f"{speed * plain[0].operations / peak:.0%} of {peak / 1e9:.0f} GFLOP/s"
    header = "step", "images a second", "ratio to PyTorch", "ratio to PyTorch tuned", "of the peak"
    print(table(header, [[stage, f"{speed:.1f}", *(with_range(one, 2) for one in ratios), share]]))


if __name__ == "__main__":
    import_tensorflow()
    main(*sys.argv[1:])

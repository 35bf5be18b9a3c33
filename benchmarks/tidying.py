"""How well the audit finds moved labels, and how well clusters match the subjects.

python -m benchmarks.tidying RUN FOLDER [LABELS]

FOLDER, or its codes, has a folder for each subject. LABELS is a CSV file of the same pictures with
some wrong groups, such as the one that the run trained on. By default 2.5 % are moved at random.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from gvae_tf.data.own.catalogue import list_table
from gvae_tf.use import TrainedModel

MOVED = 0.025


def main(run: str, folder: str, table: str | None = None) -> None:
    model, random = TrainedModel(run), np.random.default_rng(0)
    codes = model.codes_of(folder)
    truth = {path: Path(path).parent.name for path in codes.paths}
    if table:
        paths, labels, _ = list_table(table, {})
        given = {path: one.group for path, one in zip(paths, labels, strict=True)}
    else:
        moved = random.choice(codes.paths, round(MOVED * len(truth)), replace=False)
        others = (sorted({*truth.values()} - {truth[path]}) for path in moved)
        given = truth | dict(zip(moved, map(random.choice, others), strict=True))
    wrong = {path for path in truth if given[path] != truth[path]}
    audit = model.audit(codes, [given[path] for path in codes.paths])
    found = [doubt for doubt in audit.mislabelled[: 2 * len(wrong)] if doubt.path in wrong]
    mended = sum(doubt.suggested == truth[doubt.path] for doubt in found)
    print(audit.summary())
    print(f"Of {len(wrong)} wrong labels, {len(found)} are in a list twice that long.")
    print(f"It suggests the right group for {mended} of those.")
    clusters = model.cluster(codes)
    index = adjusted_rand_score([truth[path] for path in clusters.paths], clusters.clusters)
    print(f"{clusters.summary()} The adjusted Rand index is {index:.2f}.")


if __name__ == "__main__":
    main(*sys.argv[1:])

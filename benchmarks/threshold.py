"""How many strangers get a name under the fitted threshold, and how many known pictures get theirs.

python -m benchmarks.threshold RUN NEW [KNOWN]

NEW has a folder for each of several subjects that the run never met. Each gallery takes 3 pictures
of half of those, or of as many subjects from the folder KNOWN. The rest of NEW are the strangers.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.evaluation.threshold import FALSE_ACCEPTS
from gvae_tf.use import Embedding, TrainedModel

GALLERIES, SHOTS = 20, 3


def subjects(codes: Embedding) -> NDArray[Any]:
    return np.array([Path(path).parent.name for path in codes.paths])


def shares(model: TrainedModel, new: Embedding, known: Embedding, seed: int) -> list[float]:
    random, names = np.random.default_rng(seed), subjects(known)
    chosen = random.permutation(np.unique(names))[: len(set(subjects(new))) // 2]
    rows = np.concatenate([random.permutation(np.flatnonzero(names == n))[:SHOTS] for n in chosen])
    gallery = model.gallery([known.paths[row] for row in rows], names[rows])
    strangers = np.array([answer.score for answer in gallery.identify(new)])
    strangers = strangers[~np.isin(subjects(new), chosen)]
    answers = gallery.identify(known)
    probes = np.setdiff1d(np.flatnonzero(np.isin(names, chosen)), rows)
    right = np.array([answers[i].score if answers[i].nearest == names[i] else -2 for i in probes])
    hindsight = np.quantile(strangers, 1 - FALSE_ACCEPTS)
    passing = strangers >= gallery.threshold, right >= gallery.threshold, right >= hindsight
    return [100 * float(np.mean(passed)) for passed in (*passing, right >= -1)]


def main(run: str, new_folder: str, known_folder: str | None = None) -> None:
    model = TrainedModel(run)
    new = model.embed(new_folder)
    known = model.embed(known_folder) if known_folder else new
    means = np.mean([shares(model, new, known, seed) for seed in range(GALLERIES)], axis=0)
    print(
        "Strangers named: {:.1f} %. Known pictures named rightly: {:.1f} %; under the threshold "
        "that hindsight gives, {:.1f} %; under none, {:.1f} %.".format(*means)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

"""How many strangers get a name under the fitted threshold, and how many known pictures get theirs.

python -m benchmarks.threshold RUN NEW [NAMES [OTHERS]]

NEW is a folder, or its codes, with several subjects that the run never met. Each gallery takes 3
pictures of half of those, or of NAMES if that is fewer, and the rest are the strangers. Subjects of
OTHERS fill the gallery up to NAMES.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.evaluation.reference import FALSE_ACCEPTS
from gvae_tf.use import Embedding, TrainedModel

GALLERIES, SHOTS = 20, 3


def enrolled(names: NDArray[Any], count: int, random: np.random.Generator) -> list[int]:
    chosen = random.permutation(np.unique(names))[:count]
    return [
        row for one in chosen for row in random.permutation(np.flatnonzero(names == one))[:SHOTS]
    ]


def shares(
    model: TrainedModel, parts: list[Embedding], count: int | None, seed: int
) -> list[float]:
    new, random = parts[0], np.random.default_rng(seed)
    paths = [path for part in parts for path in part.paths]
    every = Embedding(paths, {"content": np.vstack([p.content for p in parts])}, model.name, [])
    names, others = np.split([Path(path).parent.name for path in paths], [len(new.paths)])
    half = min(len(set(names)) // 2, count or len(names))
    own = enrolled(names, half, random)
    filling = enrolled(others, (count or half) - half, random)
    known = every.rows([*own, *(len(names) + row for row in filling)])
    gallery = model.gallery(known, [*names[own], *others[filling]])

    answers, is_known = gallery.identify(new), np.isin(names, names[own])
    strangers = np.array([answer.score for answer in answers])[~is_known]
    probes = np.setdiff1d(np.flatnonzero(is_known), own)
    right = np.array([answers[i].score if answers[i].nearest == names[i] else -2 for i in probes])
    hindsight = np.quantile(strangers, 1 - FALSE_ACCEPTS)
    passing = strangers >= gallery.threshold, right >= gallery.threshold, right >= hindsight
    expected = np.nan if gallery.lost is None else 1 - gallery.lost
    return [100 * float(np.mean(passed)) for passed in (*passing, right >= -1, expected)]


def main(run: str, new: str, count: str | None = None, *others: str) -> None:
    model = TrainedModel(run)
    parts = [model.codes_of(source) for source in (new, *others)]
    found = [shares(model, parts, int(count) if count else None, n) for n in range(GALLERIES)]
    print(
        "Strangers named: {:.1f} %. Known pictures named rightly: {:.1f} %; under the threshold "
        "that hindsight gives, {:.1f} %; under none, {:.1f} %; as it expected, {:.1f} %.".format(
            *np.mean(found, axis=0)
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Time and memory of a gallery, an audit and clusters, on made-up codes of a run's size.

python -m benchmarks.large_gallery RUN write|identify|tidy GALLERY.npz CODES

Each job is a process of its own, so that the peak of memory is that job's.
"""

import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gvae_tf.use import Embedding, StoredGallery, TrainedModel

PICTURES_A_NAME, PROBES = 10, 10_000


def made_up(model: TrainedModel, count: int, seed: int) -> tuple[Embedding, list[str]]:
    ids, dims = np.arange(count) // PICTURES_A_NAME, model.model.settings.content_dims
    centres = np.random.default_rng(0).standard_normal((ids[-1] + 1, dims), np.float32)
    content = np.random.default_rng(seed).standard_normal((count, dims), np.float32)
    content += 1.5 * centres[ids]
    paths = [f"/pictures/subject{one}/{row}.jpg" for row, one in enumerate(ids)]
    return Embedding(paths, {"content": content}, model.name, []), [f"subject{n}" for n in ids]


def timed(what: str, job: Callable[[], Any]) -> Any:
    start, result = time.perf_counter(), job()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{what}: {time.perf_counter() - start:.2f} s, peak {peak:.2f} GiB", flush=True)
    return result


def main(run: str, job: str, path: str, count: str) -> None:
    model = timed("The model", lambda: TrainedModel(run))
    if job == "identify":
        gallery = timed("Loading and fitting", lambda: model.gallery(path))
        picture = np.zeros((1, *model.model.image_shape), np.uint8)
        one = model.embed(picture)
        for _ in range(3):
            timed("One code", lambda: gallery.identify(one))
            timed("One picture", lambda: gallery.identify(model.embed(picture)))
        probes, names = made_up(model, PROBES, 2)
        answers = timed(f"Naming {PROBES:,} codes", lambda: gallery.identify(probes))
        print(np.mean([a.name == name for a, name in zip(answers, names, strict=True)]), "right")
        return
    codes, names = made_up(model, int(count), 1)
    if job == "write":
        Path(path).unlink(missing_ok=True)
        timed("Writing", lambda: StoredGallery(path).add(model, codes, names))
        return
    print(timed("The audit", lambda: model.audit(codes, names)).summary())
    print(timed("Clusters", lambda: model.cluster(codes)).summary())


if __name__ == "__main__":
    main(*sys.argv[1:])

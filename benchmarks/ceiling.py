"""The highest 1-shot score that pictures allow when some are equal in two classes.

    python -m benchmarks.ceiling DATASET DATA_DIR

A picture could show any test class that has the very same picture. An ideal model knows those
classes for every picture, and picks evenly among the gallery pictures that fit the probe best.
"""

import collections
import sys

import numpy as np

from launch.startup import import_tensorflow


def main(dataset: str, data_dir: str) -> None:
    from gvae_tf import data
    from gvae_tf.evaluation.few_shot import few_shot

    test = data.load(dataset, "test", data_dir)
    pictures = [image.tobytes() for image in np.asarray(test.images)]
    classes_with: dict[bytes, set[int]] = collections.defaultdict(set)
    for picture, class_id in zip(pictures, test.class_ids.tolist(), strict=True):
        classes_with[picture].add(class_id)
    codes = np.zeros((len(pictures), len(test.class_sizes)))
    for row, picture in zip(codes, pictures, strict=True):
        row[[*classes_with[picture]]] = 1
    shared = codes.sum(axis=1) > 1
    twins = len({*test.class_ids[shared]})
    print(f"{shared.mean():.1%} of the pictures, in {twins} classes, are also in another class.")
    # A probe that fits two classes equally gets the first. That is right half of the time.
    for shots, trials in few_shot(codes, test.class_ids).items():
        print(f"{shots}-shot: {trials.score.mean:.1f} %")


if __name__ == "__main__":
    import_tensorflow()
    main(*sys.argv[1:])

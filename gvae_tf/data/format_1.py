"""The fingerprint that runs of format 1 have in their run.json."""

import hashlib

import numpy as np

from gvae_tf.data.dataset import Dataset
from gvae_tf.data.grouped_images import GroupedImages


def is_data_of(stored: str, dataset: Dataset, training: GroupedImages) -> bool:
    """Whether a run's `stored` fingerprint, of either format, is that of this data."""
    is_current = stored == dataset.fingerprint(training)
    return is_current or stored == format_1_fingerprint(dataset, training)


def format_1_fingerprint(dataset: Dataset, training: GroupedImages) -> str:
    """It reads every pixel of `training`, or of all the splits of users' data."""
    if dataset.is_built_in:
        return training.fingerprint
    digest, rows = hashlib.sha256(), dataset.store.rows
    for start in range(0, len(rows), 256):
        digest.update(rows[start : start + 256].data)
    columns = [dataset.store.columns[name] for name in ("group", "domain", "view", "split")]
    labels: dict[tuple[str, ...], int] = {}
    of_rows = zip(*(map(str, names[ids]) for names, ids in columns), strict=True)
    label_ids = np.array([labels.setdefault(label, len(labels)) for label in of_rows], np.int64)
    digest.update(label_ids.tobytes() + ascii([rows.shape[1:], *labels]).encode())
    return digest.hexdigest()

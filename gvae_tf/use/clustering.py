"""Sorts a user's unlabelled files into subjects."""

import dataclasses
import os
from pathlib import Path

import numpy as np

from gvae_tf.data.own.names import CLUSTER, counted
from gvae_tf.errors import UserError
from gvae_tf.evaluation.clusters import clusters_at, level_by_classes, level_by_silhouette
from gvae_tf.evaluation.reference import ReferenceCodes
from gvae_tf.use.embedding import Embedding
from gvae_tf.use.spreadsheet import path_cell, write_csv


@dataclasses.dataclass(frozen=True)
class Clusters:
    """`clusters` has a number for each of `paths`: from 0, with the largest cluster first."""

    paths: list[str]
    clusters: list[int]
    threshold: float
    notes: list[str]

    def summary(self) -> str:
        sizes = np.bincount(self.clusters)
        return (
            f"{counted(len(self.paths), 'file')} in {counted(len(sizes), 'cluster')}, of which "
            f"{(sizes == 1).sum():,} have one file. The threshold is {self.threshold:.3f}."
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """A CSV file for `launch.train`, which reads relative paths from that file's folder."""
        folder = os.path.dirname(os.path.abspath(path))
        paths = (one if os.path.isabs(one) else os.path.relpath(one, folder) for one in self.paths)
        write_csv(
            Path(path), ["path", CLUSTER], zip(map(path_cell, paths), self.clusters, strict=True)
        )


def cluster(
    codes: Embedding, threshold: float | None, reference: ReferenceCodes | None
) -> Clusters:
    files, _, content = codes.by_file()
    if threshold is None:
        has_classes = reference and reference.are_unseen
        threshold = (
            level_by_classes(reference)
            if reference and has_classes
            else level_by_silhouette(content)
        )
    elif not -1 <= threshold <= 1:
        raise UserError(f"A threshold is a cosine from -1 to 1, not {threshold}.")
    return Clusters(files, clusters_at(content, threshold).tolist(), threshold, codes.notes)

"""A run's model, for files and arrays."""

import itertools
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.dataset import OWN_SOURCE
from gvae_tf.data.own.from_files import list_gallery
from gvae_tf.data.own.names import counted, group_names
from gvae_tf.errors import UserError
from gvae_tf.evaluation import pictures
from gvae_tf.evaluation.coder import BATCH_SIZE, Coder
from gvae_tf.evaluation.pictures import Grid
from gvae_tf.evaluation.threshold import ReferenceCodes
from gvae_tf.models import GroupModel
from gvae_tf.training.device import take_gpu_memory_as_needed
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.seen import Seen
from gvae_tf.use import projector
from gvae_tf.use.embedding import Embedding
from gvae_tf.use.gallery import Gallery
from gvae_tf.use.inputs import Inputs

MOST_DRAWN_BYTES = 2**29
FEW_STAND_INS = 8


class TrainedModel:
    """A `source` is a picture, a video, a folder, a list of paths, or an array or list of examples.
    All are resized as in training. `RunDirectory` describes `model` and `custom_objects`.

    Attributes:
        model: the Keras model.
        name: a digest of its weights.
    """

    def __init__(
        self,
        run_dir: str | os.PathLike[str],
        model: type[GroupModel] | None = None,
        custom_objects: Mapping[str, Any] | None = None,
    ) -> None:
        self._run = RunDirectory(run_dir, model, custom_objects)
        take_gpu_memory_as_needed()
        self.model, _ = self._run.usable_model()
        self.coder = Coder(self.model)
        self.name = self.model.digest

    def inputs(self, source: Any, frame_step: int = 1) -> Inputs:
        if isinstance(source, Inputs):
            return source
        return Inputs(source, self.model.image_shape, frame_step)

    def embed(self, source: Any, projector_dir: str | os.PathLike[str] | None = None) -> Embedding:
        """The codes. With a `projector_dir`, it also writes them there for TensorBoard."""
        inputs, thumbnails = self.inputs(source), []

        def keep_thumbnail(_: int, image: NDArray[Any]) -> None:
            thumbnails.append(projector.thumbnail(image))
            if max(len(thumbnails), len(inputs.paths)) > projector.MOST_POINTS:
                raise UserError(
                    f"The projector shows {projector.MOST_POINTS:,} images at most: give fewer."
                )

        if projector_dir is None:
            return self._embed(inputs, lambda *_: None)
        if self.model.takes_vectors:
            raise UserError("The projector's files are for images: leave out projector_dir.")
        embedding = self._embed(inputs, keep_thumbnail)
        projector.write_projector(Path(projector_dir), embedding, thumbnails)
        return embedding

    def gallery(
        self,
        source: Any,
        names: Any = None,
        threshold: float | None = None,
        group_depth: int | None = None,
    ) -> Gallery:
        """Of a folder with a folder or a picture for each name, or of a CSV file of path and group;
        or of examples with their `names`. The threshold is fitted to this gallery."""
        notes: list[str] = []
        if threshold is not None and not -1 <= threshold <= 1:
            raise UserError(f"A threshold is a cosine from -1 to 1, not {threshold}.")
        if names is None:
            if not isinstance(source, str | os.PathLike):
                raise UserError("Give a folder or a CSV file, or names: one for each example.")
            source, labels, notes = list_gallery(os.fsdecode(source), group_depth)
            names = [label.group for label in labels]
        else:
            names = group_names(names)
        inputs, indices = self.inputs(source), []
        if len(names) != (count := inputs.count()):
            raise UserError(
                f"There are {count:,} examples but {len(names):,} names: give one each."
            )
        known = self._embed(inputs, lambda index, _: indices.append(index))
        names = [names[index] for index in indices]
        if threshold is not None:
            return Gallery(known, names, threshold, None, notes)
        reference = ReferenceCodes.load(self._run.reference_codes, self.name)
        fitted = reference.threshold(known.content, names, self._trained_on(names))
        if fitted.stand_ins < FEW_STAND_INS:
            notes.append(
                f"With only {counted(fitted.stand_ins, 'subject')} to stand in for strangers, the "
                "threshold is strict. If there are no strangers, --threshold=-1 names all."
            )
        return Gallery(known, names, fitted.score, reference.split, notes)

    def _trained_on(self, names: list[str]) -> NDArray[np.bool_] | None:
        if (seen := Seen.load(self._run.seen)) is None or not seen.complete:
            return None
        return seen.in_training().has_names(names, OWN_SOURCE, beside=names)

    def swap(self, contents: Any, transformations: Any) -> Grid:
        """A column for each of `contents`, and a row for each of `transformations`."""
        columns, rows = self._to_draw(contents), self._to_draw(transformations)
        if len(columns) * rows.nbytes > MOST_DRAWN_BYTES:
            raise UserError(f"{len(columns):,} by {len(rows):,} swaps are too many: give fewer.")
        return pictures.swaps(self.coder, columns, rows)

    def interpolate(self, contents: Any, transformations: Any) -> Grid:
        """From the first of two `contents` to the second and beyond both, by column."""
        ends = self._to_draw(contents)
        if len(ends) != 2:
            raise UserError(f"An interpolation needs two contents, not {len(ends):,}: give two.")
        return pictures.interpolations(self.coder, ends[0], ends[1], self._to_draw(transformations))

    def check_swaps(self) -> None:
        if not self.model.swaps:
            raise UserError(
                f"{self._run.path} has no transformation to swap: train --model=contrastive_gvae."
            )

    def _to_draw(self, source: Any) -> NDArray[Any]:
        self.check_swaps()
        return np.stack([values for _, _, values in self.inputs(source)])

    def _embed(self, inputs: Inputs, each: Callable[[int, NDArray[Any]], None]) -> Embedding:
        paths, parts, examples = [], [], iter(inputs)
        while batch := list(itertools.islice(examples, BATCH_SIZE)):
            for path, index, values in batch:
                paths.append(path)
                each(index, values)
            codes = self.coder.encode(np.stack([values for _, _, values in batch]))._asdict()
            parts.append({name: code for name, code in codes.items() if "stddev" not in name})
        means = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return Embedding(paths, means, self.name, inputs.unreadable)

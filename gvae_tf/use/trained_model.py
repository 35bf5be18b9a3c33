"""A run's model, for files and arrays."""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Mapping, Sequence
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
from gvae_tf.evaluation.poses import AMOUNTS, Poses
from gvae_tf.evaluation.threshold import ReferenceCodes
from gvae_tf.models import GroupModel
from gvae_tf.report.swaps import swap_warning
from gvae_tf.results import Results, read_results
from gvae_tf.training.device import take_gpu_memory_as_needed
from gvae_tf.training.drawing import NO_POSE
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.seen import Seen
from gvae_tf.use import projector
from gvae_tf.use.embedding import Embedding
from gvae_tf.use.gallery import Gallery
from gvae_tf.use.inputs import Inputs
from gvae_tf.use.posing import Posing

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
        self.model, self._history = self._run.usable_model()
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

    def swap(self, contents: Any, transformations: Any, one_subject: bool = False) -> Grid:
        """A column for each of `contents`, and a row for each of `transformations`. Under
        `one_subject`, the `contents` all show the same, and there is one column."""
        rows = self._to_draw(transformations)
        return self._grid(contents, Posing.like(self.coder, rows, [""] * len(rows)), one_subject)

    def along_axis(
        self,
        contents: Any,
        axis: int,
        amounts: Sequence[float] = AMOUNTS,
        one_subject: bool = False,
    ) -> Grid:
        """Like `swap`, with a row for each of `amounts`, in s.d., on the report's `axis`."""
        return self._grid(
            contents, Posing.along(self.coder, self.poses, axis, amounts), one_subject
        )

    def in_views(self, contents: Any, views: Sequence[str], one_subject: bool = False) -> Grid:
        """Like `swap`, with a row for each of `views`, which are names in `poses.views`."""
        return self._grid(contents, Posing.named(self.poses, views), one_subject)

    @functools.cached_property
    def poses(self) -> Poses:
        """The axes and the views that can be set."""
        self.check_swaps()
        self.check_has_pose()
        if not (self._results and self._results.poses):
            raise UserError(
                f"{self._run.path} has no axes or views yet: run launch.evaluate on it."
            )
        return self._results.poses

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

    def check_has_pose(self) -> None:
        if self._lacks_pose:
            raise UserError(f"{self._run.path} has no poses to set or to draw files in. {NO_POSE}")

    def doubt_on_swaps(self) -> str:
        """Why its drawings are no swaps, if its run has found that."""
        if self._lacks_pose:
            return NO_POSE
        return swap_warning(self._results) if self._results else ""

    @property
    def _lacks_pose(self) -> bool:
        return self._run.read_settings().training.has_pose is False

    @functools.cached_property
    def _results(self) -> Results | None:
        """Of these very weights."""
        with contextlib.suppress(UserError):
            if (results := read_results(self._run.metrics)).steps == self._history.step:
                return results
        return None

    def _grid(self, contents: Any, posing: Posing, one_subject: bool) -> Grid:
        columns, rows = self._to_draw(contents), len(posing.labels)
        if not rows:
            raise UserError("There is no pose to draw: give one at least.")
        if rows * columns.nbytes > MOST_DRAWN_BYTES:
            raise UserError(f"{len(columns):,} by {rows:,} swaps are too many: give fewer.")
        return posing.grid(self.coder, columns[None] if one_subject else columns)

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

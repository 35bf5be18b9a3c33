"""A run's model, for files and arrays."""

import contextlib
import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.config.layout import Layout
from gvae_tf.data.dataset import OWN_SOURCE
from gvae_tf.errors import UserError
from gvae_tf.evaluation import pictures
from gvae_tf.evaluation.pictures import Grid
from gvae_tf.evaluation.poses import AMOUNTS, Poses
from gvae_tf.evaluation.reference import ReferenceCodes
from gvae_tf.models import GroupModel
from gvae_tf.pipeline import export
from gvae_tf.report.swaps import swap_warning
from gvae_tf.results import Results, read_results
from gvae_tf.training.device import take_gpu_memory_as_needed
from gvae_tf.training.drawing import NO_POSE
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.seen import Seen
from gvae_tf.use import projector
from gvae_tf.use.auditing import Audit, audit
from gvae_tf.use.clustering import Clusters, cluster
from gvae_tf.use.embedder import Embedder
from gvae_tf.use.embedding import Embedding
from gvae_tf.use.gallery import Gallery, Rules
from gvae_tf.use.known import Known, is_stored_gallery
from gvae_tf.use.posing import Posing
from gvae_tf.use.stored_gallery import check_model

MOST_DRAWN_BYTES = 2**29


class TrainedModel(Embedder):
    """A `source` is a picture, a video, a folder, a list of paths, or an array or list of examples.
    All are resized as in training. `RunDirectory` describes `model` and `custom_objects`."""

    def __init__(
        self,
        run_dir: str | os.PathLike[str],
        model: type[GroupModel] | None = None,
        custom_objects: Mapping[str, Any] | None = None,
    ) -> None:
        self._run = RunDirectory(run_dir, model, custom_objects)
        take_gpu_memory_as_needed()
        keras_model, self._history = self._run.usable_model()
        super().__init__(keras_model)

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
            return self.encoded(inputs, inputs)
        if self.model.takes_vectors:
            raise UserError("The projector's files are for images: leave out projector_dir.")
        embedding = self.encoded(inputs, inputs, keep_thumbnail)
        projector.write_projector(Path(projector_dir), embedding, thumbnails)
        return embedding

    def gallery(
        self,
        source: Any,
        names: Any = None,
        threshold: float | None = None,
        group_depth: int | None = None,
        *,
        false_accepts: float | None = None,
        pooling: float | None = None,
        **layout: Any,
    ) -> Gallery:
        """Of a stored gallery; of a folder, a CSV file or saved codes, whose `layout` gives the
        names; or of examples with their `names`. The threshold is fitted to this gallery."""
        rules = Rules(threshold, false_accepts, pooling)
        fitting = rules, self._reference(needed=threshold is None), self._trained_on
        if not is_stored_gallery(source):
            named = self.named(source, names, Layout(group_depth=group_depth, **layout))
            return Gallery.of(Known.of(named), *fitting, named.notes + named.codes.notes)
        with Known.opened(source) as known:
            if not known.names:
                raise UserError(f"{source} is empty: give launch.gallery pictures to --add.")
            check_model(known, self.name, source)
            return Gallery.of(known, *fitting, [])

    def audit(self, source: Any, names: Any = None, frame_step: int = 1, **layout: Any) -> Audit:
        """Looks for wrong labels, copies, and subjects with two names, in what `gallery` takes."""
        return audit(self, source, names, Layout(**layout), frame_step)

    def cluster(
        self,
        source: Any,
        threshold: float | None = None,
        frame_step: int = 1,
        columns: str | None = None,
    ) -> Clusters:
        """Sorts pictures, videos or codes into subjects. Clusters join while the mean cosine
        between them reaches `threshold`, which by default is fitted."""
        reference = self._reference(needed=False)
        return cluster(self.codes_of(source, frame_step, columns), threshold, reference)

    def export(self, output_dir: str | os.PathLike[str], gallery: Gallery | None = None) -> Path:
        """Adds the next version for TF Serving. With a `gallery`, it has `identify_bytes`."""
        if gallery and gallery.model != self.name:
            raise UserError("This gallery is of another model: make it with this one.")
        return export(self._run, Path(output_dir), gallery.served() if gallery else None)

    def _reference(self, needed: bool) -> ReferenceCodes | None:
        try:
            return ReferenceCodes.load(self._run.reference_codes, self.name)
        except UserError:
            if needed:
                raise
            return None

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

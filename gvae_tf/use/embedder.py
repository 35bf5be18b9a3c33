"""From whatever a user gives to a model's codes, with their names where they have any."""

import itertools
import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gvae_tf.config.layout import Layout
from gvae_tf.data.own.catalogue import list_paths
from gvae_tf.data.own.from_files import is_table, list_gallery, list_under
from gvae_tf.data.own.names import group_names
from gvae_tf.errors import UserError
from gvae_tf.evaluation.coder import BATCH_SIZE, Coder
from gvae_tf.models import GroupModel
from gvae_tf.use.embedding import Embedding, is_archive, without_frame
from gvae_tf.use.inputs import Inputs

type Watcher = Callable[[int, NDArray[Any]], None]


class Named(NamedTuple):
    """`names` has one for each row of `codes`. `notes` are on what was passed over."""

    codes: Embedding
    names: list[str]
    notes: list[str]


class Embedder:
    """Attributes:
    model: the Keras model.
    name: a digest of its weights.
    """

    def __init__(self, model: GroupModel) -> None:
        self.model, self.coder, self.name = model, Coder(model), model.digest

    def inputs(self, source: Any, frame_step: int = 1, columns: str | None = None) -> Inputs:
        """`columns` is for a CSV file of paths."""
        if isinstance(source, Inputs):
            return source
        if isinstance(source, str | os.PathLike) and is_table(path := os.fsdecode(source)):
            source = list_paths(path, Layout(columns=columns).headers)
        return Inputs(source, self.model.image_shape, frame_step)

    def codes_of(self, source: Any, frame_step: int = 1, columns: str | None = None) -> Embedding:
        """Also takes this model's codes, and the .npz file that they were saved as."""
        if is_archive(source):
            return self._own(Embedding.load(source), os.fsdecode(source))
        if isinstance(source, Embedding):
            return self._own(source, "The embedding")
        inputs = self.inputs(source, frame_step, columns)
        return self.encoded(inputs, inputs)

    def named(
        self,
        source: Any,
        names: Any,
        layout: Layout,
        frame_step: int = 1,
        watch: Watcher | None = None,
    ) -> Named:
        """Without `names`, the files' `layout` gives them. One text names all."""
        if is_archive(source) or isinstance(source, Embedding):
            return self._named_codes(self.codes_of(source), names, layout)
        inputs, names, notes = self.named_inputs(source, names, layout, frame_step)
        of_rows = []

        def note_name(index: int, values: NDArray[Any]) -> None:
            of_rows.append(names[index])
            if watch:
                watch(index, values)

        return Named(self.encoded(inputs, inputs, note_name), of_rows, notes)

    def named_inputs(
        self, source: Any, names: Any, layout: Layout, frame_step: int
    ) -> tuple[Inputs, list[str], list[str]]:
        """With a name for each file or example, and notes on what was passed over."""
        if names is not None:
            inputs = self.inputs(source, frame_step, layout.columns)
            return inputs, one_each(names, inputs.count()), []
        if not isinstance(source, str | os.PathLike):
            raise UserError("Give a folder or a CSV file, or names: one for each example.")
        paths, labels, notes = list_gallery(os.fsdecode(source), layout)
        return self.inputs(paths, frame_step), [label.group for label in labels], notes

    def encoded(
        self,
        inputs: Inputs,
        examples: Iterable[tuple[str, int, NDArray[Any]]],
        watch: Watcher | None = None,
    ) -> Embedding:
        """Of those `examples` of `inputs`."""
        paths, parts = [], []
        for batch in itertools.batched(examples, BATCH_SIZE, strict=False):
            for path, index, values in batch:
                paths.append(path)
                if watch:
                    watch(index, values)
            codes = self.coder.encode(np.stack([values for _, _, values in batch]))._asdict()
            parts.append({name: code for name, code in codes.items() if "stddev" not in name})
        means = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return Embedding(paths, means, self.name, inputs.unreadable)

    def _own(self, codes: Embedding, where: str) -> Embedding:
        if codes.model != self.name:
            raise UserError(f"{where} holds the codes of another model: embed again with this one.")
        return codes

    def _named_codes(self, codes: Embedding, names: Any, layout: Layout) -> Named:
        if names is not None:
            return Named(codes, one_each(names, len(codes.paths)), [])
        if all(map(str.isdecimal, codes.paths)):
            raise UserError("These codes are not of files: give names, one for each.")
        files = [os.path.abspath(without_frame(path)) for path in codes.paths]
        folder = os.path.commonpath({*map(os.path.dirname, files)})
        listing = list_under(folder, layout, [*dict.fromkeys(files)])
        groups = dict(zip(listing.paths, listing.labels, strict=True))
        rows = [row for row, file in enumerate(files) if file in groups]
        return Named(codes.rows(rows), [groups[files[row]].group for row in rows], listing.notes)


def one_each(names: Any, count: int) -> list[str]:
    names = group_names([names]) * count if isinstance(names, str) else group_names(names)
    if len(names) != count:
        raise UserError(f"There are {count:,} examples but {len(names):,} names: give one each.")
    return names

"""What all our tensorflow-datasets builders share: one record for each class."""

import abc
import contextlib
import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds

from gvae_tf.config import Settings
from gvae_tf.data.built_in.source import Source, SourceFiles
from gvae_tf.data.dataset import Benchmark, Dataset, Factors
from gvae_tf.data.grouped_images import ATTRIBUTES, GroupedImages
from gvae_tf.data.resize import Pictures, fit_all
from gvae_tf.data.store import SPLITS, Examples, cached_store, progress_bar, write_store
from gvae_tf.data.tfds_records import records, stamps
from gvae_tf.errors import UserError


class Members:
    """The images of one class, of any sizes, and their values of each of the builder's `LABELS`."""

    def __init__(self, images: Pictures, **labels: Iterable[object]) -> None:
        self.images, self.labels = images, labels


class PlannedClass:
    """A class whose members `read(*args)` gives."""

    def __init__(self, name: str, split: str, read: Callable[..., Members], *args: Any) -> None:
        self.name, self.split, self.read = name, split, functools.partial(read, *args)


class GroupedBuilder(tfds.core.GeneratorBasedBuilder):
    """A subclass lists its classes and says how to read each.

    Args:
        source: the folder or archive with the original files; without it they are downloaded.
            Each state of those files is prepared under a config name of its own.
        options: the settings that gvae_tf.config.data lists for it.
    """

    VERSION = tfds.core.Version("1.0.0")
    IMAGE_SHAPE: ClassVar[tuple[int, int, int]] = (64, 64, 3)
    SOURCE: ClassVar[Source | None] = None
    # True where the published split has no validation classes, and ours come out of its training.
    VALIDATION_IS_TRAINING: ClassVar[bool] = True
    # Any of views, poses and domains, as in `GroupedImages`, and other factors by any names.
    LABELS: ClassVar[tuple[str, ...]] = ("views", "poses")
    # What a class and a domain are, in data whose splits share their classes.
    FACTORS: ClassVar[Factors | None] = None

    def __init__(
        self, *, source: str | os.PathLike[str] | None = None, options: Any = None, **kwargs: Any
    ) -> None:
        self.options: Any = options or Settings()
        self._source_files: SourceFiles | None = None
        if source is not None:
            if self.SOURCE is None:
                raise UserError(f"{self.name} reads no files: leave out --data_dir.")
            self._source_files = SourceFiles(self.SOURCE, Path(source))
            kwargs["config"] = tfds.core.BuilderConfig(name=self._source_files.fingerprint)
        super().__init__(**kwargs)

    @abc.abstractmethod
    def _plan(self, files: list[Path]) -> Iterable[PlannedClass]:
        """Every class that `files` hold."""

    def select(self, split: str, prepared: GroupedImages) -> GroupedImages:
        """What the options leave of a split. They choose among data that is prepared once."""
        return prepared

    def open(self) -> Dataset:
        """Of the prepared records, which go to the store on first use."""
        # The store of these original files takes the place of that of their earlier state.
        source = self.name, self._source_files and self._source_files.location.absolute()
        store = cached_store(source, stamps(self), lambda to, _: write_store(to, self._examples()))
        options = self.options.values()
        benchmark = Benchmark(options, self.VALIDATION_IS_TRAINING, self.FACTORS, self.select)
        return Dataset(self.name, store, self.IMAGE_SHAPE[2], self.notes, benchmark)

    def _examples(self) -> Examples:
        factors = {attribute: name for name, attribute in ATTRIBUTES.items()}
        try:
            for split in sorted(self.info.splits):
                for record in records(self, split):
                    shared = {"group": record["name"].decode(), "split": split}
                    own = {factors.get(n, n): record[n] for n in self.LABELS if len(record[n])}
                    for at, image in enumerate(record["images"]):
                        yield image, {name: v[at].decode() for name, v in own.items()} | shared
        except tf.errors.OpError as error:
            raise UserError(f"{self.data_dir} is damaged: delete it and run again.") from error

    @property
    def notes(self) -> list[str]:
        """What was missing or passed over in preparing, for the report."""
        return list(self.info.metadata.get("notes", []))

    def _note(self, note: str) -> None:
        self.info.metadata["notes"] = [*self.notes, note]

    def _note_missing(self, found: int, complete: int, what: str) -> None:
        if found < complete:
            self._note(f"{complete - found:,} of the {complete:,} {what} are missing.")

    def _info(self) -> tfds.core.DatasetInfo:
        labels = tfds.features.Sequence(tfds.features.Text())
        images = tfds.features.Tensor(
            shape=(None, *self.IMAGE_SHAPE), dtype=np.uint8, encoding=tfds.features.Encoding.ZLIB
        )
        features = {"name": tfds.features.Text(), "size": np.int64, "images": images}
        return tfds.core.DatasetInfo(
            builder=self,
            description=inspect.getdoc(type(self)),
            features=tfds.features.FeaturesDict(features | dict.fromkeys(self.LABELS, labels)),
            metadata=tfds.core.MetadataDict(),
        )

    def _download_and_prepare(self, dl_manager: Any, download_config: Any) -> None:
        with self._files() as files:
            self._planned = list(self._plan(files))
            print(f"Preparing {self.name}, once.", file=sys.stderr, flush=True)
            with progress_bar(total=len(self._planned), unit=" classes") as self._bar:
                super()._download_and_prepare(dl_manager, download_config)

    def _files(self) -> contextlib.AbstractContextManager[list[Path]]:
        if self.SOURCE is None:
            return contextlib.nullcontext([])
        downloads = Path(self.data_dir_root, "downloads", self.name)
        files = self._source_files or SourceFiles(self.SOURCE, self.SOURCE.download(downloads))
        return files.unpacked(downloads)

    def _split_generators(self, dl_manager: Any) -> dict[str, Iterator[tuple[str, Any]]]:
        present = {planned.split for planned in self._planned}
        if not present:
            raise UserError(f"The files hold no class of {self.name}: check --data_dir.")
        return {split: self._generate_examples(split) for split in SPLITS if split in present}

    def _generate_examples(self, split: str) -> Iterator[tuple[str, dict[str, Any]]]:
        for planned in self._planned:
            if planned.split != split:
                continue
            members = planned.read()
            self._bar.update()
            if size := len(members.images):
                labels = {n: list(map(str, members.labels.get(n, ()))) for n in self.LABELS}
                images = fit_all(members.images, self.IMAGE_SHAPE)
                yield planned.name, {"name": planned.name, "size": size, "images": images, **labels}


def split_by_number(number: int, last_train: int, last_validation: int) -> str:
    if number <= last_train:
        return "train"
    return "validation" if number <= last_validation else "test"


def split_by_rank(names: Iterable[str], test_share: float) -> dict[str, str]:
    """The last `test_share` of the sorted names test; the last tenth of the others validate."""
    ordered = sorted(set(names))
    seen = len(ordered) - round(len(ordered) * test_share)
    return {
        name: split_by_number(rank, seen - round(seen / 10), seen)
        for rank, name in enumerate(ordered, start=1)
    }

"""A gallery in a file, which grows and shrinks without embedding a picture twice."""

import collections
import contextlib
import dataclasses
import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np

from gvae_tf.config.layout import Layout
from gvae_tf.data.own.boxes import file_of
from gvae_tf.data.own.names import Spellings, as_text, counted, listed
from gvae_tf.errors import UserError
from gvae_tf.files import checksum
from gvae_tf.threads import in_threads
from gvae_tf.use.embedder import Embedder, Named
from gvae_tf.use.embedding import Embedding, is_archive, without_frame
from gvae_tf.use.inputs import NothingReadError
from gvae_tf.use.known import Known


class Change(NamedTuple):
    """Of pictures: how many the model has embedded, how many were put in, and how many earlier ones
    those replace or were removed."""

    embedded: int = 0
    added: int = 0
    dropped: int = 0
    notes: tuple[str, ...] = ()


class StoredGallery:
    """Each change is whole or not at all, and waits for any other that is under way."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not is_archive(path):
            raise UserError(f"A stored gallery's name ends in .npz, and {path} does not.")
        # So that a link stays a link, and all its users share one lock.
        self.path = Path(os.path.realpath(path))

    def counts(self) -> dict[str, int]:
        """Of each name's pictures."""
        with Known.opened(self.path) as known:
            return known.counts()

    def add(
        self, model: Embedder, source: Any, names: Any = None, frame_step: int = 1, **layout: Any
    ) -> Change:
        """Takes what `TrainedModel.gallery` takes, and makes the file if there is none."""
        with self._locked():
            old = Known.load(self.path) if self.path.exists() else None
            if old is not None and old.names:
                check_model(old, model.name, self.path)
            else:
                old = None
            new, embedded, notes = _read(model, source, names, Layout(**layout), frame_step, old)
            kept = old and _outlasting(old, new)
            whole = Known.joined(kept, new) if kept else new
            self._spelled_alike(whole).save(self.path)
        dropped = len(old.names) - len(kept.names) if old and kept else 0
        return Change(embedded, len(new.names), dropped, tuple(notes))

    def remove(self, *names_or_paths: str | os.PathLike[str]) -> Change:
        """All pictures of those names, and those of those files. It deletes no file."""
        with self._locked():
            old = Known.load(self.path)
            files, gone = [file_of(without_frame(path)) for path in old.paths], set()
            for text in map(os.fsdecode, names_or_paths):
                name, path = as_text(text), os.path.abspath(text)
                rows = [row for row, own in enumerate(old.names) if own == name] or [
                    row for row, own in enumerate(old.paths) if path in (own, files[row])
                ]
                if not rows:
                    raise UserError(f"{self.path} has no name or picture {name}: check its list.")
                gone.update(rows)
            old.rows([row for row in range(len(files)) if row not in gone]).save(self.path)
        return Change(dropped=len(gone))

    def embed_again(self, model: Embedder) -> Change:
        """With another model, from the very files that were added."""
        with self._locked():
            old = Known.load(self.path)
            if old.model == model.name or not old.names:
                return Change()
            files = dict(zip(map(without_frame, old.paths), old.digests.tolist(), strict=True))
            now = dict(zip(files, in_threads(_digest, files), strict=True))
            self._check_none_lost(
                old, [f for f in files if not now[f] or files[f] not in (0, now[f])]
            )
            inputs, wanted = model.inputs([*files]), set(old.paths)
            codes = model.encoded(inputs, (one for one in inputs if one[0] in wanted))
            places = {path: row for row, path in enumerate(codes.paths)}
            self._check_none_lost(old, [without_frame(path) for path in wanted - places.keys()])
            named = Named(codes.rows([places[path] for path in old.paths]), old.names, [])
            _with_digests(Known.of(named), now).save(self.path)
        return Change(embedded=len(codes.paths))

    def _check_none_lost(self, known: Known, files: Iterable[str]) -> None:
        if lost := set(files):
            pairs = zip(known.paths, known.names, strict=True)
            which = [p or f"one of {name}" for p, name in pairs if without_frame(p) in lost]
            raise UserError(
                f"{self.path} has {counted(len(which), 'picture')} whose file is gone or has "
                f"changed ({listed(which, 3)}): put them back, --add them from their new place "
                "with the gallery's own model, or --remove them."
            )

    def _spelled_alike(self, known: Known) -> Known:
        spellings = Spellings.in_folder(str(self.path.parent))
        names = [spellings.of_text(name, f"{self.path}: the name") for name in known.names]
        return dataclasses.replace(known, names=names)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self.path.with_name(f".{self.path.name}.lock")):
            yield


def check_model(known: Known, model: str, path: str | os.PathLike[str]) -> None:
    if known.model != model:
        raise UserError(
            f"{path} holds the codes of model {known.model}, and this is {model}: give that "
            "model's --run_dir, or run launch.gallery --embed_again with this one."
        )


def _read(
    model: Embedder, source: Any, names: Any, layout: Layout, frame_step: int, old: Known | None
) -> tuple[Known, int, list[str]]:
    """The rows to add, how many were embedded for that, and notes."""
    if is_archive(source) or isinstance(source, Embedding):
        named = model.named(source, names, layout)
        paths = ["" if p.isdecimal() else os.path.abspath(p) for p in named.codes.paths]
        return dataclasses.replace(Known.of(named), paths=paths), 0, named.notes
    inputs, names, notes = model.named_inputs(source, names, layout, frame_step)
    if not (files := inputs.paths):
        known = Known.of(Named(model.encoded(inputs, inputs), names, []))
        return dataclasses.replace(known, paths=[""] * len(known.names)), len(known.names), []

    name_of = dict(zip(map(os.path.abspath, files), names, strict=True))
    digests = dict(zip(name_of, in_threads(_digest, name_of), strict=True))
    parts, embedded = [_reused(old, name_of, digests)] if old else [], 0
    done = {without_frame(path) for part in parts for path in part.paths}
    if others := [file for file in name_of if file not in done]:
        try:
            codes = model.codes_of(others, frame_step)
        except NothingReadError as error:
            if not done:
                raise
            return parts[0], 0, [*notes, str(error)]
        named = Named(codes, [name_of[without_frame(path)] for path in codes.paths], [])
        parts, embedded = [*parts, _with_digests(Known.of(named), digests)], len(codes.paths)
        notes += codes.notes
    return Known.joined(*parts), embedded, notes


def _reused(old: Known, name_of: dict[str, str], digests: dict[str, int]) -> Known:
    """The rows of those files whose very bytes are in the gallery, wherever they lay then."""
    frames: dict[int, dict[str, int]] = collections.defaultdict(dict)
    wanted = np.array([digest for digest in digests.values() if digest], np.uint64)
    for row in np.flatnonzero(np.isin(old.digests, wanted)):
        path = old.paths[row]
        frames[int(old.digests[row])][path.removeprefix(without_frame(path))] = int(row)
    found = [(f, end, row) for f in name_of for end, row in frames[digests[f]].items()]
    return dataclasses.replace(
        old.rows([row for _, _, row in found]),
        names=[name_of[file] for file, _, _ in found],
        paths=[file + end for file, end, _ in found],
    )


def _outlasting(old: Known, new: Known) -> Known:
    """The old rows that are not added anew. One whose file now shows another subject keeps its
    code, and loses its path."""
    added = zip(map(without_frame, new.paths), new.names, new.digests.tolist(), strict=True)
    by_file = {file: (name, digest) for file, name, digest in added if file}
    names_of, kept, paths = collections.defaultdict(set), [], []
    for name, digest in by_file.values():
        names_of[digest].add(name)
    each = zip(old.paths, old.names, old.digests.tolist(), strict=True)
    for row, (path, name, digest) in enumerate(each):
        if (file := without_frame(path)) in by_file:
            now_name, now_digest = by_file[file]
            is_replaced = name == now_name or digest == now_digest or not (digest and now_digest)
            path = ""
        else:
            others = names_of.get(digest, ()) if digest else ()
            has_moved = bool(others and file) and not os.path.exists(file_of(file))
            is_replaced = name in others or has_moved
        if not is_replaced:
            kept.append(row)
            paths.append(path)
    rows = old.rows(kept)
    digests = np.where(np.array([*map(bool, paths)], bool), rows.digests, np.uint64(0))
    return dataclasses.replace(rows, paths=paths, digests=digests)


def _with_digests(known: Known, digests: dict[str, int]) -> Known:
    of_rows = [digests[without_frame(path)] for path in known.paths]
    return dataclasses.replace(known, digests=np.array(of_rows, np.uint64))


def _digest(path: str) -> int:
    """Of the file's bytes and its box; 0 if it cannot be read."""
    if os.path.isfile(file := file_of(path)):
        with contextlib.suppress(OSError):
            marks = checksum(Path(file)) + path[len(file) :]
            return int.from_bytes(hashlib.sha256(marks.encode()).digest()[:8])
    return 0

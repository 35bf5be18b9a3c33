"""Fetches a data set's original files, or finds them under a folder, unpacked or in archives."""

import contextlib
import dataclasses
import hashlib
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import requests

from gvae_tf.data.progress import progress_bar
from gvae_tf.data.walk import walk
from gvae_tf.errors import UserError
from gvae_tf.files import replacing

ARCHIVE_ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz")
TIMEOUT_SECONDS = 30


@dataclasses.dataclass(frozen=True)
class Source:
    """Where a data set comes from.

    Attributes:
        files: matches the end of each wanted file's path, in any letter case.
        archives: matches the start of the name of an archive that holds such files.
        advice: what to fetch, to follow "get" in a message.
        downloads: addresses by the relative path to save them under; none if not allowed.
    """

    files: str
    archives: str
    advice: str
    downloads: Mapping[str, str] = dataclasses.field(default_factory=dict)

    def find(self, location: Path) -> "SourceFiles":
        if not location.exists():
            raise UserError(f"{location} does not exist: get {self.advice}, and give --data_dir.")
        candidates = _walk(location) if location.is_dir() else [location]
        files = self.wanted(candidates)
        archives = [
            path
            for path in candidates
            if path.name.lower().endswith(ARCHIVE_ENDINGS)
            and (path == location or re.match(self.archives, path.name, re.IGNORECASE))
        ]
        if not files and not archives:
            raise self.nothing_in(location)
        return SourceFiles(self, location, files, archives)

    def wanted(self, paths: Sequence[Path]) -> list[Path]:
        pattern = re.compile(f"(^|/)({self.files})$", re.IGNORECASE)
        return [path for path in paths if pattern.search(path.absolute().as_posix())]

    def nothing_in(self, location: Path) -> UserError:
        return UserError(
            f"{location} holds none of this data set's files: get {self.advice}, "
            "and give its folder as --data_dir."
        )


@dataclasses.dataclass(frozen=True)
class SourceFiles:
    source: Source
    location: Path
    files: list[Path]
    archives: list[Path]

    @property
    def fingerprint(self) -> str:
        """Changes when a file is added, removed or rewritten, so prepared data is never stale."""
        listing = [
            (
                path.relative_to(self.location).as_posix(),
                path.stat().st_size,
                path.stat().st_mtime_ns,
            )
            for path in self.files + self.archives
        ]
        return hashlib.sha256(ascii(listing).encode()).hexdigest()[:16]

    @contextlib.contextmanager
    def unpacked(self, scratch: Path) -> Iterator[list[Path]]:
        """The wanted files. Loose ones come last, so in a dict by name they win over archived."""
        scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=scratch, prefix=".unpacked-") as folder:
            for number, archive in enumerate(self.archives):
                _unpack(archive, Path(folder, str(number)))
            files = self.source.wanted(_walk(Path(folder))) + self.files
            if not files:
                raise self.source.nothing_in(self.location)
            yield files


def by_name(files: Sequence[Path], pattern: str) -> list[tuple[re.Match[str], Path]]:
    """The files whose lower-case name matches `pattern`, in order of name. A copy counts once."""
    named = {path.name.lower(): path for path in files}
    matches = ((re.fullmatch(pattern, name), path) for name, path in sorted(named.items()))
    return [(match, path) for match, path in matches if match]


def _walk(folder: Path) -> list[Path]:
    return list(map(Path, walk(folder)))


def _unpack(archive: Path, folder: Path) -> None:
    try:
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                zipped.extractall(folder)
        else:
            with tarfile.open(archive) as tar:
                tar.extractall(folder, filter="data")
    except (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error) as error:
        raise UserError(f"{archive} is damaged or incomplete: fetch it again.") from error


def download(source: Source, folder: Path) -> Path:
    """Fills `folder` with whichever of the source's downloads it lacks."""
    if not source.downloads:
        raise UserError(f"This data set has no download: get {source.advice}, and give --data_dir.")
    for name, address in source.downloads.items():
        target = folder / name
        if target.exists():
            continue
        try:
            _fetch(address, target)
        except requests.RequestException as error:
            raise UserError(
                f"Could not download {address} ({type(error).__name__}): save that file as "
                f"{target}, or get {source.advice} and give its folder as --data_dir."
            ) from error
    return folder


def _fetch(address: str, target: Path) -> None:
    with requests.get(address, stream=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        # Dead addresses often answer with a web page and no error.
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise requests.exceptions.ContentDecodingError("a web page in place of the file")
        size = int(response.headers.get("Content-Length", 0)) or None
        with (
            replacing(target) as partial,
            partial.open("wb") as file,
            progress_bar(desc=target.name, total=size, unit="B", unit_scale=True) as bar,
        ):
            for block in response.iter_content(1 << 20):
                bar.update(file.write(block))

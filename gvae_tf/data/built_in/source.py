"""A data set's original files: downloaded, or found under a folder, unpacked or in archives."""

import contextlib
import dataclasses
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import requests
from numpy.typing import NDArray
from scipy.io.matlab import MatReadError, loadmat

from gvae_tf.data.store import progress_bar, short_hash
from gvae_tf.data.walk import walk
from gvae_tf.errors import UserError
from gvae_tf.files import replacing

ARCHIVE_ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz")
TIMEOUT_SECONDS = 30
BROKEN = (OSError, EOFError, LookupError, ValueError)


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

    def download(self, folder: Path) -> Path:
        """Fills `folder` with whichever of the downloads it lacks."""
        if not self.downloads:
            raise UserError(f"This data set has no download: {self.remedy}.")
        for name, address in self.downloads.items():
            try:
                if not (target := folder / name).exists():
                    _fetch(address, target)
            except requests.RequestException as error:
                raise UserError(
                    f"Could not download {address} ({type(error).__name__}): save that file as "
                    f"{target}, or {self.remedy}."
                ) from error
        return folder

    @property
    def remedy(self) -> str:
        return f"get {self.advice}, and give its folder as --data_dir"

    def file_named(self, name: str, files: Sequence[Path], pattern: str = "") -> Path:
        """One that the data set cannot do without. A `pattern` allows other spellings."""
        if not (found := by_name(files, pattern or re.escape(name))):
            raise UserError(f"{name} is not under --data_dir: get {self.advice}.")
        return found[0][1]


class SourceFiles:
    """What a folder or an archive holds of a `source`."""

    def __init__(self, source: Source, location: Path) -> None:
        if not location.exists():
            raise UserError(f"{location} does not exist: {source.remedy}.")
        self._source, self.location = source, location
        candidates = list(map(Path, walk(location))) if location.is_dir() else [location]
        self._files = self._wanted(candidates)
        self._archives = [
            path
            for path in candidates
            if path.name.lower().endswith(ARCHIVE_ENDINGS)
            and (path == location or re.match(source.archives, path.name, re.IGNORECASE))
        ]
        self._check_any(self._files + self._archives)

    @property
    def fingerprint(self) -> str:
        """Changes when a file is added, removed or rewritten, so prepared data is never stale."""
        found = ((p.relative_to(self.location), p.stat()) for p in self._files + self._archives)
        return short_hash([[(path.as_posix(), s.st_size, s.st_mtime_ns) for path, s in found]])

    @contextlib.contextmanager
    def unpacked(self, scratch: Path) -> Iterator[list[Path]]:
        """The wanted files. Loose ones come last, so in a dict by name they win over archived."""
        scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=scratch, prefix=".unpacked-") as folder:
            for number, archive in enumerate(self._archives):
                _unpack(archive, Path(folder, str(number)))
            files = self._wanted(map(Path, walk(folder))) + self._files
            self._check_any(files)
            yield files

    def _wanted(self, paths: Iterable[Path]) -> list[Path]:
        pattern = re.compile(f"(^|/)({self._source.files})$", re.IGNORECASE)
        return [path for path in paths if pattern.search(path.absolute().as_posix())]

    def _check_any(self, paths: list[Path]) -> None:
        if not paths:
            remedy = self._source.remedy
            raise UserError(f"{self.location} holds none of this data set's files: {remedy}.")


def by_name(files: Sequence[Path], pattern: str) -> list[tuple[re.Match[str], Path]]:
    """The files whose lower-case name matches `pattern`, in order of name. A copy counts once."""
    named = {path.name.lower(): path for path in files}
    matches = ((re.fullmatch(pattern, name), path) for name, path in sorted(named.items()))
    return [(match, path) for match, path in matches if match]


@contextlib.contextmanager
def reading(what: object) -> Iterator[None]:
    """Names the file in place of whatever a reader makes of a wrong or broken one."""
    try:
        yield
    except (*BROKEN, zlib.error, zipfile.BadZipFile, tarfile.TarError, MatReadError) as error:
        # The system's errors, such as a full disk, have a number. Those of readers have none.
        if getattr(error, "errno", None):
            raise
        raise UserError(f"{what} is damaged or incomplete: fetch it again.") from error


def read_matlab(path: Path, *names: str) -> list[NDArray[Any]]:
    """Numeric variables with MATLAB's order of axes, from a file of any version."""
    with reading(path):
        if h5py.is_hdf5(path):
            with h5py.File(path) as file:
                return [file[name][()].T for name in names]
        variables = loadmat(path, variable_names=names)
        return [variables[name] for name in names]


def _unpack(archive: Path, folder: Path) -> None:
    with reading(archive):
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                zipped.extractall(folder)
        else:
            with tarfile.open(archive) as tar:
                tar.extractall(folder, filter="data")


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

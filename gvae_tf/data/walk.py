"""Lists the files under a folder."""

import os
import re
from pathlib import Path

# What archivers, operating systems and network drives leave among users' files. "Trash" and
# "Recycled" are missing on purpose: people sort waste by those names.
LITTER = re.compile(
    r"\..*|__MACOSX|__pycache__|node_modules|lost\+found"
    r"|\$Recycle\.Bin|RECYCLER|(?-i:RECYCLED)|System Volume Information|FOUND\.\d{3}|LOST\.DIR"
    r"|Network Trash Folder|Temporary Items|TheVolumeSettingsFolder|TheFindByContentFolder"
    r"|[#@]recycle|[#@~]snapshots?|~snapsht|@Recently-Snapshot|@sharesnap|@GMT-[\d.-]+"
    r"|@eaDir|@tmp|@__thumb|@Transcode|DfsrPrivate",
    re.IGNORECASE | re.DOTALL,
)
# Folders that are known by what they hold: a run of ours, and a virtual environment.
TOOL_FOLDERS = ({"run.json", "checkpoints"}, {"pyvenv.cfg"})


def walk(folder: str | os.PathLike[str]) -> list[str]:
    """Every file but litter. A link adds only what is not there without it, so each folder comes
    once, under its real name or else under the link nearest to the top."""
    top = os.fspath(folder)
    real_top = os.path.realpath(top)
    above = set(map(str, Path(real_top).parents))
    # By each folder's real path: where it is listed, and its files with whether each is a link.
    places = {real_top: top}
    files: dict[str, list[tuple[str, bool]]] = {}
    waiting, links = [real_top], []
    while waiting:
        real = waiting.pop()
        files[real] = []
        for entry in _entries(places[real], is_top=real == real_top):
            if entry.is_symlink() and os.path.isdir(entry):
                links.append(entry.path)
            elif not entry.is_dir(follow_symlinks=False):
                files[real].append((entry.path, entry.is_symlink()))
            elif (inner := os.path.join(real, entry.name)) not in places:
                places[inner] = entry.path
                waiting.append(inner)
        while links and not waiting:
            nearest, links = _nearest(links)
            for link in nearest:
                if (target := os.path.realpath(link)) not in places and target not in above:
                    places[target] = link
                    waiting.append(target)

    def repeats(link: str, home: str) -> bool:
        """Whether a link brings in a file that has its place in another group."""
        source, name = os.path.split(os.path.join(home, os.readlink(link)))
        source = os.path.realpath(source)
        is_listed = bool(files.get(source)) and not LITTER.fullmatch(name)
        return is_listed and (home == real_top or source not in (home, real_top))

    return [
        path
        for real in sorted(places, key=lambda real: places[real].rstrip(os.sep).split(os.sep))
        for path, is_link in sorted(files[real])
        if not (is_link and os.path.exists(path) and repeats(path, real))
    ]


def _entries(folder: str, is_top: bool) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as found:
        entries = {entry.name: entry for entry in found if not LITTER.fullmatch(entry.name)}
    if not is_top and any(marks <= entries.keys() for marks in TOOL_FOLDERS):
        return []
    if "projector_config.pbtxt" in entries:
        entries.pop("thumbnails.png", None)
    return list(entries.values())


def _nearest(links: list[str]) -> tuple[list[str], list[str]]:
    """The links nearest to the top, first those named as their target; and the others."""
    depth = min(link.count(os.sep) for link in links)
    nearest = sorted(link for link in links if link.count(os.sep) == depth)
    nearest.sort(key=lambda link: Path(link).name != Path(link).resolve().name)
    return nearest, [link for link in links if link.count(os.sep) > depth]

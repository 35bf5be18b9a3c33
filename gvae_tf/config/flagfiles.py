"""Reads and writes flagfiles: one flag a line, and comments after `#`."""

import ast
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from gvae_tf.errors import SettingError

PRESETS = Path(__file__).parents[2] / "launch" / "presets"

_LINE = re.compile(
    r"""--?(?P<name>[\w.]+)
        (?:(?:\s*=\s*|\s+(?!\#))
           (?:"(?P<double>.*)"|'(?P<single>.*)'|\$(?P<escaped>".*"|'.*')|(?P<bare>.*?)))?
        (?:\s+\#.*)?""",
    re.VERBOSE,
)


def expand(arguments: Iterable[str], within: tuple[Path, ...] = ()) -> list[str]:
    """`arguments` with the flags of each `--flagfile` in its place."""
    expanded = []
    remaining = iter(arguments)
    for argument in remaining:
        flag, equals, value = argument.partition("=")
        if flag not in ("--flagfile", "-flagfile"):
            expanded.append(argument)
            continue
        path = _find(value if equals else next(remaining, ""), within)
        expanded += expand(_read(path), (*within, path))
    return expanded


def flagfile_text(values: Mapping[str, object]) -> str:
    return "".join(f"--{name}={_quoted(str(value))}\n" for name, value in values.items())


def _quoted(text: str) -> str:
    # A path may hold a line break, or bytes that are not UTF-8.
    if not text.isprintable():
        return f"${text!r}"
    return f'"{text}"' if re.search(r"""[\s"']""", text) else text


def _find(name: str, within: tuple[Path, ...]) -> Path:
    # A preset builds on presets, whatever lies in the current directory.
    places = [parent.parent / name for parent in within[-1:]]
    places += [Path(os.path.expanduser(name)), PRESETS / name]
    found = [place.resolve() for place in places if place.is_file()]
    if not found:
        presets = ", ".join(sorted(path.name for path in PRESETS.glob("*.flags")))
        raise SettingError(f"There is no flagfile {name!r}: give a path, or one of {presets}.")
    # A user's lpc.flags may start from the preset of the same name.
    unread = [path for path in found if path not in within]
    if not unread:
        raise SettingError(f"{found[0]} includes itself: remove that --flagfile line.")
    return unread[0]


def _read(path: Path) -> list[str]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise SettingError(f"{path} is not UTF-8 text: save it as UTF-8.") from error
    arguments = []
    for number, line in enumerate(map(str.strip, lines), start=1):
        if not line or line.startswith(("#", "//")):
            continue
        match = _LINE.fullmatch(line)
        if match is None or re.search(r"\s--\w", match["bare"] or ""):
            raise SettingError(
                f"{path}, line {number}: write one --name=value a line, not {line!r}."
            )
        values = [value for value in match.group("double", "single", "bare") if value is not None]
        if match["escaped"]:
            try:
                values = [str(ast.literal_eval(match["escaped"]))]
            except (SyntaxError, ValueError) as error:
                raise SettingError(
                    f"{path}, line {number}: check its quotes and escapes."
                ) from error
        arguments.append("=".join([f"--{match['name']}", *values]))
    return arguments

"""Defines absl flags: of the kinds that gvae_tf.config has, and of those for users' files."""

import os
from collections.abc import Callable
from typing import Any

from absl import flags

from gvae_tf.config.kinds import RUN_DIR, SWITCH, Kind, number
from gvae_tf.config.layout import Layout
from gvae_tf.config.run import all_declared

# Kept as it is typed, since the results name the files.
INPUT = Kind(os.path.expanduser, "a file or a folder", must_exist=True)
INPUT_HELP = "A picture, a video, a folder, a CSV file of paths, or launch.embed's .npz file."
GALLERY_HELP = (
    "The .npz file of launch.gallery or launch.embed, a folder with a folder or a picture for each "
    "name, or a CSV file of path and group."
)
COSINE = number(lambda value: -1 <= value <= 1, "a number from -1 to 1")
SETTINGS = all_declared()


def output_file(*endings: str) -> Kind:
    return Kind(
        lambda text: os.path.expanduser(text) if text.lower().endswith(endings) else None,
        f"a file name that ends in {' or '.join(endings)}",
    )


class Parser(flags.ArgumentParser[Any]):
    """Under `several` it takes values with commas between them, or one path with a comma in it."""

    def __init__(self, kind: Kind, several: bool) -> None:
        self._kind, self._several = kind, several

    def parse(self, argument: str) -> Any:
        if not self._several:
            return self._one(argument)
        whole = self._kind.must_exist and os.path.exists(argument)
        return list(map(self._one, [argument] if whole else map(str.strip, argument.split(","))))

    def _one(self, argument: str) -> Any:
        value = self._kind.parse(argument)
        if self._kind.must_exist and not os.path.exists(value):
            raise ValueError(f"expected {self._kind.expected}, but there is nothing at that path.")
        return value


class Flag(flags.Flag[Any]):
    replaces: flags.Flag[Any] | None = None

    def parse(self, argument: Any) -> None:
        super().parse(argument)
        if self.replaces is not None:
            self.replaces.value = None


class Flags(flags.FlagValues):
    def add(
        self,
        name: str,
        kind: Kind,
        description: str,
        default: Any = None,
        required: bool = False,
        several: bool = False,
    ) -> None:
        if kind is SWITCH:
            flags.DEFINE_boolean(name, default, description, self)
            return
        serializer: Any = flags.ArgumentSerializer()
        flags.DEFINE_flag(Flag(Parser(kind, several), serializer, name, default, description), self)
        if required:
            flags.register_validator(name, _present(name, description), flag_values=self)

    def add_setting(self, name: str, description: str | None = None, **options: Any) -> None:
        """One of a run's settings, with no default."""
        self.add(name, SETTINGS[name].kind, description or SETTINGS[name].help, **options)

    def add_run_dir(self) -> None:
        self.add("run_dir", RUN_DIR, "The directory that launch.train made.", required=True)

    def add_layout(self) -> None:
        for name in Layout.declared():
            self.add_setting(name)

    def add_gallery_rules(self) -> None:
        """With the layout, they are the keywords of `TrainedModel.gallery`."""
        self.add(
            "false_accepts",
            number(lambda value: 0 < value <= 0.5, "a share above 0 and up to 0.5, such as 0.05"),
            "The share of strangers' pictures that may get a name. Default: 0.05.",
        )
        self.add(
            "threshold",
            COSINE,
            "In place of --false_accepts: a lower score is unknown, and -1 names all.",
        )
        self.add(
            "pooling",
            number(lambda value: 0 <= value <= 0.9, "a number from 0 to 0.9"),
            "How much the mean of a name's pictures counts against the nearest one. Default: what "
            "does best on validation classes.",
        )
        self.add_layout()

    def layout(self) -> dict[str, Any]:
        return Layout.among(self.flag_values_dict())

    def gallery_rules(self) -> dict[str, Any]:
        names = "false_accepts", "threshold", "pooling"
        return self.layout() | {n: self[n].value for n in names if self[n].value is not None}

    def let_the_later_budget_win(self) -> None:
        for name, other in (("steps", "minutes"), ("minutes", "steps")):
            flag = self[name]
            assert isinstance(flag, Flag)
            flag.replaces = self[other]


def _present(name: str, description: str) -> Callable[[Any], bool]:
    def check(value: Any) -> bool:
        if value is None:
            raise flags.Error(f"--{name} is missing. {description}")
        return True

    return check

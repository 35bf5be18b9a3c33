"""Frozen records of settings, which check their values and can describe themselves."""

import dataclasses
import pkgutil
from collections.abc import Mapping
from typing import Any, NamedTuple, Self, dataclass_transform

from gvae_tf.config.kinds import Kind
from gvae_tf.errors import SettingError

# In place of a name: a model or a network that the user gave in Python.
OWN = "own"


class Declared(NamedTuple):
    """A setting that is `free` may differ when a run is continued."""

    default: Any
    kind: Kind
    help: str
    free: bool


def setting(default: Any, kind: Kind, help: str, free: bool = False) -> Any:
    """A field of `Settings`. A subclass that gives it a plain default keeps the rest."""
    return dataclasses.field(default=default, metadata={Declared: (kind, help, free)})


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclasses.dataclass(frozen=True)
class Settings:
    """A subclass is a frozen dataclass. Each of its `setting`s is a flag and a keyword of `fit`."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, kw_only=True)(cls)

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            if (given := getattr(self, name)) is not None:
                try:
                    object.__setattr__(self, name, declared.kind.parse(given))
                except ValueError as error:
                    raise SettingError(f"{name}={given!r}: {error}") from error
        self.check()

    def check(self) -> None:
        """Refuses values that do not go together."""

    @classmethod
    def declared(cls) -> dict[str, Declared]:
        return {
            name: Declared(getattr(cls, name), *field.metadata[Declared])
            for base in reversed(cls.__mro__)
            for name, field in vars(base).get("__dataclass_fields__", {}).items()
            if Declared in field.metadata
        }

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `values` that are its own. None counts as not given."""
        return {name: values[name] for name in cls.declared() if values.get(name) is not None}

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        return cls(**cls.among(values))

    def values(self) -> dict[str, Any]:
        """By flag, less those that are None."""
        return self.among(vars(self))


class Part(NamedTuple):
    """A line of a catalogue: where in gvae_tf a part is, as `module:name`, and its settings."""

    place: str
    settings: type[Settings] = Settings

    def load(self) -> Any:
        return pkgutil.resolve_name(f"gvae_tf.{self.place}")

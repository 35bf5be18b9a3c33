"""The flags of a training run, which derive from gvae_tf.config."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from absl import flags

from gvae_tf.config.kinds import PATH, SWITCH, choice
from gvae_tf.config.models import MODELS
from gvae_tf.config.run import CATALOGUES, Run
from launch.flag_types import SETTINGS, Flags

_SCOPED = re.compile(r"--?(?P<scope>\w+)\.(?P<flag>(?P<name>\w+)=.*)", re.DOTALL)
_MODELS: dict[str, Any] = {name: part.settings for name, part in MODELS.items()}
_SCOPES = choice([*_MODELS, *(settings.FAMILY for settings in _MODELS.values())])


class TrainFlags(Flags):
    """--SCOPE.NAME=VALUE counts only for the model, or the family, of that name. So one preset can
    hold each model's tuning. A later flag still overrides an earlier one."""

    def __call__(self, argv: Sequence[str], known_only: bool = False) -> list[str]:
        # Once to learn the model, and once more with its flags in their places.
        super().__call__(list(self._within((), argv)), known_only)
        model = self.model or Run.model
        scopes = (model, _MODELS[model].FAMILY) if model in _MODELS else ()
        left_over = super().__call__(list(self._within(scopes, argv)), known_only)
        self.settings()
        return left_over

    def settings(self) -> Run:
        return Run.of(self.flag_values_dict())

    def _within(self, scopes: Sequence[str], arguments: Sequence[str]) -> Iterator[str]:
        for argument in arguments:
            if (match := _SCOPED.fullmatch(argument)) is None:
                yield argument
                continue
            if match["name"] not in self or match["name"] == "model":
                raise flags.Error(f"{argument}: a model has no such flag; --help lists the flags.")
            try:
                if _SCOPES.parse(match["scope"]) in scopes:
                    yield f"--{match['flag']}"
            except ValueError as error:
                raise flags.Error(f"{argument}: before the dot, {error}") from error


def train_flags() -> TrainFlags:
    values = TrainFlags()
    values.add("run_dir", PATH, "Where the run goes. Default: runs/DATASET-MODEL-SEED.")
    for name in SETTINGS:
        values.add_setting(name, _help(name), required=name == "dataset")
    values.let_the_later_budget_win()
    return values


def _help(name: str) -> str:
    """With the parts that take the setting, and those that have a default of their own."""
    declared, scope = SETTINGS[name], ""
    defaults = {model: one.DEFAULTS[name] for model, one in _MODELS.items() if name in one.DEFAULTS}
    for flag, catalogue in CATALOGUES.items():
        takers = {k: part.settings for k, part in catalogue.items() if hasattr(part.settings, name)}
        defaults |= {taker: getattr(settings, name) for taker, settings in takers.items()}
        if 0 < len(takers) < len(catalogue):
            scope = f" For --{flag}={', '.join(takers)}."
    if declared.default is None or declared.kind is SWITCH:
        return declared.help + scope
    others = (
        f"; {value} for {one}" for one, value in defaults.items() if value != declared.default
    )
    return f"{declared.help}{scope} Default: {declared.default}{''.join(others)}."

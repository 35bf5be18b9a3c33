"""Flags of the form --MODEL.NAME=VALUE, which count only when that model is the chosen one."""

import re
from collections.abc import Sequence

from absl import flags

from launch.flagfiles import PRESETS, expand

_PER_MODEL = re.compile(r"--?(?P<model>\w+)\.(?P<flag>(?P<name>\w+)=.*)", re.DOTALL)

MODEL_DEFAULTS = PRESETS / "shared" / "model_defaults.flags"


class PerModelFlagValues(flags.FlagValues):
    """So that one preset can hold each model's tuning. A later flag still overrides an earlier."""

    def __call__(self, argv: Sequence[str], known_only: bool = False) -> list[str]:
        program, *arguments = argv
        arguments = [*expand([f"--flagfile={MODEL_DEFAULTS}"]), *arguments]
        # Once to learn the model, and once more with its flags in their places.
        super().__call__([program, *self._for_model(None, arguments)], known_only)
        return super().__call__([program, *self._for_model(self.model, arguments)], known_only)

    def _for_model(self, model: str | None, arguments: Sequence[str]) -> list[str]:
        chosen = []
        for argument in arguments:
            match = _PER_MODEL.fullmatch(argument)
            if match is None:
                chosen.append(argument)
                continue
            if match["name"] not in self or match["name"] == "model":
                raise flags.Error(f"{argument}: a model has no such flag; --help lists the flags.")
            try:
                if self["model"].parser.parse(match["model"]) == model:
                    chosen.append(f"--{match['flag']}")
            except ValueError as error:
                raise flags.Error(f"{argument}: before the dot, {error}") from error
        return chosen

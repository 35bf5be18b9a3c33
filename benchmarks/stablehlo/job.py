"""The files that travel. This module and `run` need only NumPy and JAX, and Python 3.12."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class StageJob(NamedTuple):
    """Arrays are given by their names in the folder.

    Attributes:
        module: the StableHLO of the function that takes a call's steps.
        variables: what it takes after its arguments, as they are when the run starts.
        weights: the place among those of each variable of the run's model, by its name.
        sums: the place of the sums of the `terms`.
        rates: one for each step.
    """

    module: str
    variables: list[str]
    weights: dict[str, int]
    sums: int
    terms: list[str]
    rates: str
    steps_a_call: int
    images_a_step: int


class Job:
    """A JSON file of stages. Jobs in one folder share the arrays that are equal."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._arrays = self.path.with_name("arrays")

    def put(self, values: NDArray[Any]) -> str:
        digest = hashlib.sha256(f"{values.dtype}{values.shape}".encode())
        digest.update(np.ascontiguousarray(values).data)
        self._arrays.mkdir(parents=True, exist_ok=True)
        if not (path := self._arrays / f"{digest.hexdigest()[:32]}.npy").exists():
            np.save(path, values)
        return path.name

    def get(self, name: str) -> NDArray[Any]:
        return np.load(self._arrays / name)

    def write(self, stages: list[StageJob]) -> None:
        self.path.write_text(json.dumps([stage._asdict() for stage in stages]), encoding="utf-8")

    def read(self) -> list[StageJob]:
        return [StageJob(**stage) for stage in json.loads(self.path.read_bytes())]

"""What metrics.json holds: a run's scores, and the facts that they stand on."""

import dataclasses
from pathlib import Path

import pydantic

from gvae_tf.errors import UserError
from gvae_tf.evaluation.domains import DomainScores
from gvae_tf.evaluation.scores import Scores
from gvae_tf.files import write_json


@dataclasses.dataclass(frozen=True)
class Results(Scores):
    """Attributes:
    dataset, split: what was scored. A split of `train` has no scores: nothing was held out.
        `all` is every group of a folder that is new to the model.
    trained_on: the data set of the training.
    notes: what the data lacks.
    seconds, images_per_second: of the training loop, with its compiling and checkpoints.
    data_options: the flags that chose among the scored data, such as the angle left out.
    domains: None unless the data has domains.
    kept_step: of the model's weights, if they were chosen on validation classes.
    chose_checkpoint: true if those very classes are the scored ones.
    """

    model: str
    dataset: str
    split: str
    trained_on: str
    notes: list[str]
    steps: int
    seconds: float
    images_per_second: float
    device: str
    data_options: dict[str, int] = dataclasses.field(default_factory=dict)
    domains: DomainScores | None = None
    kept_step: int | None = None
    scored_fingerprint: str | None = None
    chose_checkpoint: bool = False


def write_results(path: Path, results: Results) -> None:
    write_json(path, results)


def read_results(path: Path) -> Results:
    try:
        return pydantic.TypeAdapter(Results).validate_json(path.read_bytes())
    except (FileNotFoundError, pydantic.ValidationError) as error:
        raise UserError(f"{path} is missing or damaged: launch.evaluate writes it anew.") from error

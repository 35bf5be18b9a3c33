"""The budget, the stages' shares of it, and the learning rate that fits itself to each."""

import math

from gvae_tf.config import Run
from gvae_tf.training.history import History, Mark

# By schedule: the steps of the warm-up, and the share of the stage over which the rate falls.
SHAPES = {"decay": (50, 0.5), "linear": (25, 1.0)}


def budget(settings: Run) -> float:
    """In steps or in seconds."""
    return settings.training.steps or 60 * (settings.training.minutes or 0)


def in_units(settings: Run, at: History | Mark) -> float:
    """Of the budget."""
    return at.step if settings.training.steps else at.seconds


def spent(settings: Run, at: History | Mark) -> float:
    """The share of the budget that is used."""
    return in_units(settings, at) / budget(settings)


def stage_spent(settings: Run, history: History) -> float:
    """The share of the present stage that is done: 1 or more when it is over.

    A stage has its share of what those before it have left. So a larger budget never brings one of
    those back, and one that overran does not cost the last stage all its time.
    """
    (stage, *later), steps = settings.stages[history.stage :], settings.training.steps
    start, taken = history.stage_start, history.step - history.stage_start.step
    last_end = in_units(settings, history.stage_ends[-1]) if history.stage_ends else 0
    shares = stage.share + sum(one.share for one in later)
    end = last_end + (budget(settings) - last_end) * stage.share / shares
    if steps:
        # Each later stage keeps a step.
        end = min(math.ceil(round(end, 6)), steps - len(later))
    if (begun := in_units(settings, start)) >= end or stage.fits_head:
        return float(taken > 0)
    of_most = taken / stage.most_steps if stage.most_steps else 0
    return max((in_units(settings, history) - begun) / (end - begun), of_most)


def is_finished(settings: Run, history: History) -> bool:
    return history.stage == len(settings.stages) - 1 and stage_spent(settings, history) >= 1


def learning_rate(settings: Run, history: History) -> float:
    """A warm-up, any plateau, and a line to zero at the stage's end."""
    stage = settings.stages[history.stage]
    if stage.schedule == "constant":
        return stage.learning_rate
    warm_up_steps, decay_share = SHAPES[stage.schedule]
    warm_up = (history.step - history.stage_start.step + 1) / warm_up_steps
    decay = (1 - stage_spent(settings, history)) / decay_share
    return stage.learning_rate * min(warm_up, 1.0, decay)

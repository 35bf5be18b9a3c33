"""The budget, the stages' shares of it, and the learning rate that fits itself to each."""

from gvae_tf.config import Run
from gvae_tf.training.history import History, Mark

WARM_UP_STEPS = 50
DECAY_SHARE = 0.5


def spent(settings: Run, at: History | Mark) -> float:
    """The share of the budget that is used."""
    steps, minutes = settings.training.steps, settings.training.minutes
    return at.step / steps if steps else at.seconds / (60 * (minutes or 0))


def stage_spent(settings: Run, history: History) -> float:
    """The share of the present stage that is done: 1 or more when it is over.

    A stage begins where the one before it ended, so a larger budget never brings that one back.
    """
    shares, steps = [stage.share for stage in settings.stages], settings.training.steps
    start, end = history.stage_start, sum(shares[: history.stage + 1]) / sum(shares)
    if steps:
        # Each later stage keeps a step.
        end = min(end, (steps - len(shares[history.stage + 1 :])) / steps)
    if (begun := spent(settings, start)) >= end:
        return float(history.step > start.step)
    return (spent(settings, history) - begun) / (end - begun)


def is_finished(settings: Run, history: History) -> bool:
    return history.stage == len(settings.stages) - 1 and stage_spent(settings, history) >= 1


def learning_rate(settings: Run, history: History) -> float:
    """Under `decay`: a warm-up, a plateau, and a line to zero over the stage's second half."""
    stage = settings.stages[history.stage]
    if stage.schedule == "constant":
        return stage.learning_rate
    warm_up = (history.step - history.stage_start.step + 1) / WARM_UP_STEPS
    decay = (1 - stage_spent(settings, history)) / DECAY_SHARE
    return stage.learning_rate * min(warm_up, 1.0, decay)

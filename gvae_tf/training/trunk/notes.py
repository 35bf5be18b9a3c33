"""In plain words: what a run has chosen."""

import os

from gvae_tf.config import Run
from gvae_tf.config.trunks import SCRATCH, TUNED, UNTUNED
from gvae_tf.training.history import Pick

WORDS = {TUNED: "the tuned trunk", UNTUNED: "the untuned trunk", SCRATCH: "a small network"}


def tuning_note(settings: Run) -> str:
    if not (trunk := settings.pretrained).is_used:
        return ""
    name = "a DINOv2 from a folder" if os.path.isabs(trunk.trunk) else trunk.trunk
    frozen = f"{trunk.frozen_blocks or 'none'} of its blocks"
    precision = (trunk.trunk_precision or "float32").removeprefix("mixed_")
    return (
        f"Its pretrained trunk is {name}, at {trunk.trunk_size} pixels, tuned in {precision} with "
        f"{frozen} frozen."
    )


def picked(pick: Pick) -> str:
    choice = f"The content comes from {_named(pick.sources)}."
    if not pick.scores:
        return f"{choice} There were no validation classes to choose by."
    scores = (f"{score:.1f} % for {_named(k.split(','))}" for k, score in pick.scores.items())
    return f"{choice} On validation classes, 1-shot was {', '.join(scores)}."


def _named(sources: list[str]) -> str:
    return " joined with ".join(WORDS[source] for source in sources)

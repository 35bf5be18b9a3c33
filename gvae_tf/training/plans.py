"""The stages of the contrastive models where the user lists none: the content, and then drawing.

With a trunk, a short trial of it and of a small network comes first, and a head scores both on
validation classes. The main stages then train whichever is worth its time.
"""

import itertools
import math
from typing import Any

import numpy as np

from gvae_tf.config import Run
from gvae_tf.config.training import HEAD_PART, SCRATCH_PART, TRUNK_PART, read_stages, write_stages
from gvae_tf.config.trunks import SCRATCH, TUNED, UNTUNED
from gvae_tf.data import GroupedImages
from gvae_tf.training.history import History
from gvae_tf.training.schedule import budget, in_units
from gvae_tf.training.trunk.sizes import Work, grid_of

Words = dict[str, Any]

CONTENT_PART = "content_encoder"
# The spread of a model that draws is weighed to hold its own against the drawing.
CONTENT_TERMS = "contrast,altered_contrast,class_spread:0.333"
# Beyond both, a small network only learns its pictures by heart.
SCRATCH_EPOCHS, SCRATCH_STEPS = 200, 2000
# Before a unet, the content ends after so many steps for each class, or after this percentage of
# the time if that is later. Drawing gains more from the rest. A step costs so many operations.
STEPS_A_CLASS, CONTENT_TIME, STEP_COST = 30, 20, 3.7e9
DRAWING_PARTS = "transformation_encoder,decoder"
DRAWING_TERMS = "reconstruction,transformation_kl:0.7,leak"
# Of the run's rate and group size, for the unet decoder. The further members steady the leak term.
UNET_RATE, UNET_GROUP, MOST_MEMBERS = 0.75, 2, 8
# Data without a pose gets only enough of a decoder for its signatures to give a likeness.
TOKEN_DRAWING = {"share": 2, "most_steps": 200}
SOURCES_OF = {TRUNK_PART: (TUNED, UNTUNED), SCRATCH_PART: (SCRATCH,)}
# Percentages of the time. The main stages of the content have the rest.
DRAWING_TIME, TRIAL_TIME, TRIAL_HEAD_TIME, HEAD_TIME = 16, 5, 2, 4
SCRATCH_DRAWING_TIME = 40
# Of the most steps that the trunk should get, the share that its trial may take.
TRIAL_TUNING = 0.25
# The most that running the frozen blocks may take.
FROZEN_TIME = 20
# About how many steps take as long as one of tuning.
PACES = {DRAWING_PARTS: 10, CONTENT_PART: 6, SCRATCH_PART: 6, TRUNK_PART: 1}
UNET_PACES = PACES | {DRAWING_PARTS: 2}
# The smallest budgets that have a trial.
TRIAL_STEPS, TRIAL_SECONDS = 1000, 150
# With no validation classes, the trial leaves this share of the others to judge by.
HELD_OUT_SHARE, FEWEST_HELD_OUT, MOST_HELD_OUT = 0.2, 4, 100
FEWEST_PICTURES, MOST_HEAD_PICTURES = 64, 20_000
# After the trial, a source goes on if its odds of being right are this share of the best one's.
WORTHY_ODDS = {TUNED: 0.2, UNTUNED: 0.7, SCRATCH: 0.5}
# With no validation classes the last head cannot use a loser, so the small network needs less.
HELD_OUT_ODDS = WORTHY_ODDS | {SCRATCH: WORTHY_ODDS[TUNED]}
# A larger budget adds a round of stages if this share of it is new.
LEAST_EXTENSION = 0.1


def from_scratch(settings: Run, data: GroupedImages, operations: float) -> str | None:
    """For a model that draws, and a budget of so many floating-point `operations`."""
    content, drawing = _small_network(CONTENT_PART, settings, data), _drawing(settings, data)
    if settings.sees_pictures and settings.training.has_pose is not False:
        drawing["share"] = SCRATCH_DRAWING_TIME
        wanted = STEPS_A_CLASS * len(data.class_sizes), CONTENT_TIME / 100 * operations / STEP_COST
        content["most_steps"] = min(content["most_steps"], int(max(SCRATCH_STEPS, *wanted)))
    stages = [content | {"share": 100 - drawing["share"]}, drawing]
    return None if settings.training.steps == 1 else _written(stages, settings)


def left_to_draw(settings: Run, operations: float) -> float:
    """About how many of the budget's `operations` the last stage will have."""
    *earlier, last = settings.stages
    own = operations * last.share / sum(stage.share for stage in settings.stages)
    if [stage.trains for stage in earlier] == [CONTENT_PART] and earlier[0].most_steps:
        return max(own, operations - earlier[0].most_steps * STEP_COST)
    return own


def with_trunk(
    settings: Run, data: GroupedImages, work: Work, replicas: int, races: bool, validates: bool
) -> str:
    """`races` sets a small network against the trunk; `validates` says that there are validation
    classes."""
    trunk, depth = settings.pretrained, work.architecture.num_hidden_layers
    assert trunk.trunk_size and trunk.frozen_blocks is not None
    frozen, patches = trunk.frozen_blocks, math.prod(grid_of(data.image_shape, trunk.trunk_size))

    def pictures(percent: float, blocks: int, most: int = len(data.images)) -> int:
        affordable = work.passes(blocks, patches) * percent / 100
        return int(max(FEWEST_PICTURES, min(affordable, most, len(data.images))))

    tuning = work.tuning(settings, data, replicas)
    scratch = _small_network(SCRATCH_PART, settings, data)
    main: list[Words] = [
        tuning | {"pictures": pictures(FROZEN_TIME, frozen)},
        *[scratch] * races,
    ]
    # A head also scores half as many validation pictures.
    fitted = pictures(HEAD_TIME / 1.5, depth - frozen, MOST_HEAD_PICTURES)
    head: Words = {"trains": HEAD_PART, "pictures": fitted, "sources": _sources(main)}
    head["share"] = HEAD_TIME
    last = [head, *[_drawing(settings, data) | {"pictures": fitted}] * settings.draws]

    trial: list[Words] = []
    held_out = min(round(HELD_OUT_SHARE * len(data.class_sizes)), MOST_HELD_OUT)
    is_long = budget(settings) >= (TRIAL_STEPS if settings.training.steps else TRIAL_SECONDS)
    if races and is_long and (validates or held_out >= FEWEST_HELD_OUT):
        tried = pictures(TRIAL_TIME, frozen)
        frozen_time = min(FROZEN_TIME, 100 * tried / work.passes(frozen, patches))
        judged = pictures(TRIAL_HEAD_TIME / 2, depth - frozen, fitted)
        steps = math.ceil(TRIAL_TUNING * tuning["most_steps"])
        trial = [
            scratch | {"share": TRIAL_TIME},
            tuning | {"most_steps": steps, "pictures": tried, "share": TRIAL_TIME + frozen_time},
            head | {"pictures": judged, "share": TRIAL_HEAD_TIME},
        ]
        trial = trial if validates else [stage | {"held_out": held_out} for stage in trial]
    share = (100 - sum(stage["share"] for stage in trial + last)) / len(main)
    return _written([*trial, *(stage | {"share": share} for stage in main), *last], settings)


def after_head(settings: Run, history: History) -> Run:
    """Records the head's pick. After the trial, a branch that lost gives the other its time."""
    stages, pick = read_stages(settings.training.stages or ""), history.picks[-1]
    done, later = stages[: history.stage + 1], stages[history.stage + 1 :]
    done[-1]["sources"] = ",".join(pick.sources)
    if later and len(history.picks) == 1 and pick.scores.keys() >= WORTHY_ODDS.keys():
        odds = {name: pick.scores[name] / (100.5 - pick.scores[name]) for name in WORTHY_ODDS}
        least = HELD_OUT_ODDS if "held_out" in done[-1] else WORTHY_ODDS
        worthy = [name for name in odds if odds[name] >= least[name] * max(odds.values())]
        by_part = {stage["trains"]: stage for stage in later}
        for loser, winner in itertools.permutations((TRUNK_PART, SCRATCH_PART)):
            if by_part.keys() >= {loser, winner} and not set(worthy) & set(SOURCES_OF[loser]):
                pace = PACES[winner] / PACES[loser] if settings.training.steps else 1
                share = float(by_part[winner]["share"]) + pace * float(by_part[loser]["share"])
                by_part[winner]["share"] = f"{share:.6g}"
                later.remove(by_part[loser])
                # Where the last head is judged too, it may still find a use for the loser.
                if "held_out" in done[-1] or loser == TRUNK_PART:
                    by_part[HEAD_PART]["sources"] = _sources(later)
        if UNTUNED not in worthy and HEAD_PART in by_part:
            by_part[HEAD_PART]["sources"] = by_part[HEAD_PART]["sources"].replace(f",{UNTUNED}", "")
    return settings.replacing(stages=write_stages(done + later))


def extended(settings: Run, history: History) -> Run:
    """For a finished run with a larger budget: its last round of stages once more. More of its
    last stage alone would not improve the content."""
    stages = read_stages(settings.training.stages or "")
    ends = [0, *(in_units(settings, mark) for mark in (*history.stage_ends, history.mark))]
    # Rounded down, so that the last of them is over.
    done: list[Words] = [
        stage | {"share": max(int(end - start), 1e-3)}
        for stage, (start, end) in zip(stages, itertools.pairwise(ends), strict=True)
    ]
    parts: dict[str, Words] = {}
    for stage, taken in zip(done[::-1], history.stage_steps[::-1], strict=True):
        if stage["trains"] in parts:
            break
        rest = {"most_steps": int(stage["most_steps"]) - taken} if "most_steps" in stage else {}
        parts[stage["trains"]] = stage | rest
    if (left := budget(settings) - ends[-1]) < max(LEAST_EXTENSION * budget(settings), len(parts)):
        return settings
    again = [*parts.values()][::-1]
    for stage in again:
        stage |= {"sources": _sources(again)} if "sources" in stage else {}
    again = [stage for stage in again if stage.get("most_steps", 1) > 0]
    scale = left / sum(stage["share"] for stage in again)
    again = [stage | {"share": f"{stage['share'] * scale:.6g}"} for stage in again]
    return settings.replacing(stages=write_stages(done + again))


def _small_network(part: str, settings: Run, data: GroupedImages) -> Words:
    steps = SCRATCH_EPOCHS * len(data.images) // settings.batches.images_a_step
    terms = {"terms": CONTENT_TERMS} if settings.draws else {}
    return {"trains": part, **terms, "most_steps": max(steps, SCRATCH_STEPS)}


def _drawing(settings: Run, data: GroupedImages) -> Words:
    words = {"trains": DRAWING_PARTS, "terms": DRAWING_TERMS, "share": DRAWING_TIME}
    if settings.sees_pictures:
        words["learning_rate"] = f"{UNET_RATE * settings.optimizer.learning_rate:.3g}"
        members = min(UNET_GROUP * settings.batches.group_size, MOST_MEMBERS)
        if settings.batches.group_size < members <= np.median(data.class_sizes):
            words["group_size"] = members
    return words | (TOKEN_DRAWING if settings.training.has_pose is False else {})


def _sources(stages: list[Words]) -> str:
    return ",".join(name for stage in stages for name in SOURCES_OF.get(stage["trains"], ()))


def _written(stages: list[Words], settings: Run) -> str:
    """Their shares are of the time, and become those of the steps if the budget is in steps."""
    paces = (UNET_PACES if settings.sees_pictures else PACES) if settings.training.steps else {}
    shares = [stage["share"] * paces.get(stage["trains"], 1) for stage in stages]
    return write_stages([s | {"share": f"{n:.4g}"} for s, n in zip(stages, shares, strict=True)])

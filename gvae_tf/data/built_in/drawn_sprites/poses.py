"""How a drawn character stands: its transformation."""

import math
from collections.abc import Callable
from typing import NamedTuple

DIRECTIONS = ("front", "right", "back", "left")
FRAMES = 6


class Limb(NamedTuple):
    """Degrees away from hanging straight down."""

    forward: float = 0.0
    outward: float = 0.0


class Pose(NamedTuple):
    direction: str
    arms: tuple[Limb, Limb]
    legs: tuple[Limb, Limb]
    lift: float  # Pixels above the ground.


def _walk(direction: str, phase: float) -> Pose:
    swing = math.sin(2 * math.pi * phase + 0.5)
    arms = Limb(-50 * swing, 16), Limb(50 * swing, 16)
    return Pose(direction, arms, (Limb(36 * swing), Limb(-36 * swing)), -abs(swing))


def _wave(direction: str, phase: float) -> Pose:
    raised = Limb(35 + 110 * phase, 50 + 110 * phase)
    return Pose(direction, (raised, Limb(0, 14)), (Limb(), Limb()), 0)


def _jump(direction: str, phase: float) -> Pose:
    arm = Limb(10 + 80 * phase, 25 + 80 * phase)
    legs = Limb(25 * phase, 4 + 26 * phase), Limb(-25 * phase, 4 + 26 * phase)
    return Pose(direction, (arm, arm), legs, 3.5 * phase)


def _kick(direction: str, phase: float) -> Pose:
    arms = Limb(-20 - 50 * phase, 30 + 20 * phase), Limb(10 + 30 * phase, 25 + 40 * phase)
    return Pose(direction, arms, (Limb(), Limb(15 + 65 * phase, 10 + 45 * phase)), 0)


ACTIONS: dict[str, Callable[[str, float], Pose]] = {
    "walk": _walk,
    "wave": _wave,
    "jump": _jump,
    "kick": _kick,
}

POSES = {
    f"{name} {direction} {frame}": action(direction, frame / FRAMES)
    for direction in DIRECTIONS
    for name, action in ACTIONS.items()
    for frame in range(FRAMES)
}

"""The poses, and how to draw a cut in one of them, in inks that get their colours later."""

import enum
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

DIRECTIONS = ("front", "right", "back", "left")
FRAMES = 6
SIZE = 64
OVERSAMPLING = 3  # Drawn larger and then reduced, for smooth edges.
LINE_WIDTH = 1.0

Point = tuple[float, float]  # Pixels right of the middle, and down from the top.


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


class Cut(NamedTuple):
    """The looks that change the outline."""

    hair: str
    top: str
    bottom: str


class Ink(enum.IntEnum):
    BACKGROUND = 0
    SHADOW = 1
    LINE = 2
    WHITE = 3
    SKIN = 4
    HAIR = 5
    TOP = 6
    TRIM = 7
    BOTTOM = 8


class Figure:
    """It draws a square picture of `Ink` values, `SIZE * OVERSAMPLING` wide."""

    def __init__(self, cut: Cut, pose: Pose) -> None:
        self.cut, self.pose = cut, pose
        self.image = Image.new("L", (SIZE * OVERSAMPLING,) * 2, Ink.BACKGROUND)
        self.pen = ImageDraw.Draw(self.image)
        # Where on the screen the character's nose and its right hand point.
        self.nose, self.right = {
            "front": (0, -1), "right": (1, 0), "back": (0, 1), "left": (-1, 0)
        }[pose.direction]  # fmt: skip
        self.half_width = 5.5 if self.nose else 7.5

    def draw(self) -> Image.Image:
        ground = 59 + self.pose.lift
        self.pen.ellipse(self._scaled([(-13, ground - 2.5), (13, ground + 2.5)]), Ink.SHADOW)
        far, near = (1, -1) if self.nose < 0 else (-1, 1)
        if self.pose.direction == "front":
            self._mane()
        if self.nose:
            self._arm(far)
        self._leg(far)
        self._leg(near)
        self._clothes()
        if self.pose.direction != "front":
            self._mane()
        self._head()
        if not self.nose:
            self._arm(far)
        self._arm(near)
        return self.image

    def _along(self, joint: Point, limb: Limb, side: int, length: float) -> Point:
        forward, outward = math.radians(limb.forward), math.radians(limb.outward)
        if self.nose:
            across, down = self.nose * math.sin(forward), math.cos(forward)
        else:
            foreshortening = 0.6 + 0.4 * math.cos(forward) - 0.15 * self.right * math.sin(forward)
            across, down = side * self.right * math.sin(outward), foreshortening * math.cos(outward)
        return joint[0] + length * across, joint[1] + length * down

    def _arm(self, side: int) -> None:
        limb, shoulder = self.pose.arms[side < 0], (side * self.right * 8.5, 32.5)
        self._stroke(shoulder, self._along(shoulder, limb, side, 12), 2.2, Ink.SKIN)
        self._stroke(shoulder, self._along(shoulder, limb, side, 4), 2.6, Ink.WHITE)

    def _leg(self, side: int) -> None:
        limb, hip = self.pose.legs[side < 0], (side * self.right * 4, 44.0)
        ink = Ink.BOTTOM if self.cut.bottom == "trousers" else Ink.SKIN
        foot = self._along(hip, limb, side, 13)
        self._stroke(hip, self._along(hip, limb, side, 11), 3, ink)
        self._stroke(foot, (foot[0] + 2.5 * self.nose, foot[1]), 2.4, Ink.WHITE)

    def _clothes(self) -> None:
        half = self.half_width
        if self.cut.bottom == "skirt":
            self._shape([(-half, 42), (half, 42), (half + 4.5, 51), (-half - 4.5, 51)], Ink.BOTTOM)
        self._shape([(-half, 30), (half, 30), (half, 42.5), (-half, 42.5)], Ink.TOP)
        trims = {
            "hoops": [[(-half, top), (half, top + 3.1)] for top in (32, 37.6)],
            "panel": [[(-half / 2, 30), (half / 2, 42.5)]],
            "halves": [[(-half, 36.2), (half, 42.5)]],
        }
        for corners in trims[self.cut.top]:
            self.pen.rectangle(self._scaled(corners), Ink.TRIM)

    def _mane(self) -> None:
        if self.cut.hair == "long":
            middle, half = -7.5 * self.nose, (5 if self.nose else 12.5)
            left, right = middle - half, middle + half
            self._shape([(left + 1, 17), (right - 1, 17), (right, 33), (left, 33)], Ink.HAIR)

    def _head(self) -> None:
        if self.cut.hair == "buns":
            for across in (-9 * self.nose,) if self.nose else (-11, 11):
                self._stroke((across, 11), (across, 11), 4.6, Ink.HAIR)
        if self.cut.hair == "topknot":
            self._stroke((-2 * self.nose, 8.5), (-2 * self.nose, 8.5), 4.2, Ink.HAIR)
        if self.cut.hair == "spiky":
            angles = [math.radians(-100 + 20 * corner) for corner in range(11)]
            radii = [9.5, 15.5] * 6
            crown = [
                (radius * math.sin(angle), 19 - radius * math.cos(angle))
                for angle, radius in zip(angles, radii, strict=False)
            ]
            self._shape(crown, Ink.HAIR)
        self._stroke((0, 19.5), (0, 19.5), 10.5, Ink.HAIR)
        if self.pose.direction == "back":
            return
        middle, half = 4 * self.nose, (6.5 if self.nose else 9)
        self.pen.ellipse(self._scaled([(middle - half, 16), (middle + half, 29.7)]), Ink.SKIN)
        for eye in (6.5 * self.nose,) if self.nose else (-4, 4):
            self.pen.ellipse(self._scaled([(eye - 1.1, 20), (eye + 1.1, 23.5)]), Ink.LINE)
        if not self.nose:
            smile = self._scaled([(-2.2, 23.5), (2.2, 27)])
            self.pen.arc(smile, 20, 160, Ink.LINE, width=2)

    def _stroke(self, start: Point, end: Point, radius: float, ink: Ink) -> None:
        """An outlined line with round ends."""
        ends = self._scaled([start, end])
        for reach, fill in ((radius + LINE_WIDTH, Ink.LINE), (radius, ink)):
            self.pen.line(ends, fill, width=round(2 * reach * OVERSAMPLING))
            for centre in ends:
                self.pen.circle(centre, reach * OVERSAMPLING - 0.5, fill)

    def _shape(self, corners: Sequence[Point], ink: Ink) -> None:
        """An outlined polygon."""
        outline = self._scaled([*corners, *corners[:2]])
        self.pen.line(outline, Ink.LINE, width=round(2 * LINE_WIDTH * OVERSAMPLING), joint="curve")
        self.pen.polygon(self._scaled(corners), ink)

    def _scaled(self, points: Sequence[Point]) -> list[Point]:
        return [
            ((SIZE / 2 + across) * OVERSAMPLING, (down - self.pose.lift) * OVERSAMPLING)
            for across, down in points
        ]

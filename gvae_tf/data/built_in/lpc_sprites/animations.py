"""The 21 animations of a Liberated Pixel Cup character, in the order of a sheet's rows."""

_ACTIONS = {"spellcast": 7, "thrust": 8, "walk": 9, "slash": 6, "shoot": 13}

FRAMES = {
    f"{action} {direction}": count
    for action, count in _ACTIONS.items()
    for direction in ("up", "left", "down", "right")
} | {"hurt": 6}

VIEWS = [animation for animation, count in FRAMES.items() for _ in range(count)]
POSES = [f"{animation} {frame}" for animation, count in FRAMES.items() for frame in range(count)]

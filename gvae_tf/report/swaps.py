"""What the report says of swaps."""

from gvae_tf.evaluation.pictures import explored_views
from gvae_tf.evaluation.poses import AMOUNTS
from gvae_tf.results import Results

# The share of a swap error within which two count as level.
SWAP_MARGIN = 0.05
FLOORS = {
    "content_picture": "the content picture as it is",
    "transformation_picture": "the transformation's picture as it is",
    "mean_of_pose": "the mean training picture in that pose",
}
# Swaps have failed below this share of the real pictures' recognition, or this percentage of poses.
LEAST_RECOGNISED, LEAST_POSED = 0.25, 60.0


def swap_rows(results: Results) -> list[list[str]]:
    """A header, the model and the floors. Empty where swaps have no true pictures."""
    if results.swap_error is None:
        return []
    errors = {"": results.swap_error, **results.baselines.swap_error}
    rows = {name: [FLOORS.get(name, "the swap"), f"{error:.4f}"] for name, error in errors.items()}
    if not (distance := results.feature_distance):
        return [["", "Swap error"], *rows.values()]
    distances = {"": distance.swaps, **distance.floors}
    cells = ([*row, f"{distances[name]:.2f}"] for name, row in rows.items())
    return [["", "Swap error", "Feature distance"], *cells]


def swap_verdict(results: Results) -> str:
    words = []
    if results.swap_error is not None and (errors := results.baselines.swap_error):
        rival = min(errors, key=errors.__getitem__)
        beats = "beat" if results.swap_error < errors[rival] * (1 - SWAP_MARGIN) else "do not beat"
        words.append(
            f"Its swaps {beats} {FLOORS[rival]}: an error of {results.swap_error:.4f} against "
            f"{errors[rival]:.4f}."
        )
    if results.feature_distance:
        words.append(f"Their feature distance is {results.feature_distance.swaps:.2f}.")
    if found := results.swap_recognition:
        words.append(
            f"It recognises {found.subject:.0f} % of its swaps as their subject, against "
            f"{found.real_subject:.0f} % of real pictures, and finds {found.pose:.0f} % nearer to "
            "the given pose than to the old one."
        )
    return " ".join(words)


def swap_warning(results: Results) -> str:
    if not (found := results.swap_recognition):
        return ""
    faults = {
        "show their subject": found.subject < LEAST_RECOGNISED * found.real_subject,
        "take the given pose": found.pose < LEAST_POSED,
    }
    failed = " or ".join(fault for fault, holds in faults.items() if holds)
    return (
        failed and f"Its drawings are no real swaps yet, since many do not {failed}. Train longer."
    )


def settable(results: Results) -> dict[str, tuple[str, list[str]]]:
    """By the name of each explorer's picture, its title and the label of each row."""
    if not (poses := results.poses):
        return {}
    amounts = [f"{amount:g}" for amount in AMOUNTS]
    found = {
        f"axis_{number}": (f"Axis {number}, with an effect of {axis.effect:.3f}", amounts)
        for number, axis in enumerate(poses.axes, start=1)
    }
    return found | ({"views": ("Views, for --view", explored_views(poses))} if poses.views else {})

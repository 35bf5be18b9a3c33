"""Table 1 of Hosoya 2019: the paper's figures, not ours."""

from typing import NamedTuple

from gvae_tf.evaluation.few_shot import Score


class Published(NamedTuple):
    """`scores` are by model and shots. `difference` says how our data differs from the paper's."""

    scores: dict[str, dict[int, Score]]
    difference: str = ""


def _row(*figures: tuple[float, float, float, float]) -> dict[str, dict[int, Score]]:
    return {
        model: {1: Score(*values[:2]), 5: Score(*values[2:])}
        for model, values in zip(("gvae", "mlvae", "vae"), figures, strict=True)
    }


_SPRITES = _row((81.3, 7.4, 84.7, 4.8), (53.5, 16.7, 65.0, 14.6), (5.0, 1.4, 9.5, 3.1))

TABLE_1 = {
    "multipie": Published(
        _row((44.3, 3.2, 64.0, 2.0), (24.5, 3.9, 48.5, 4.3), (9.1, 0.8, 19.0, 1.6)),
        "The data differ: the paper had 378 test classes, and its own crop and choice of subjects.",
    ),
    "chairs": Published(
        _row((58.4, 6.7, 82.7, 3.9), (53.3, 5.2, 80.7, 4.3), (18.4, 3.0, 41.3, 6.3))
    ),
    "kth": Published(
        _row((27.1, 1.6, 48.9, 1.8), (30.1, 0.6, 55.3, 0.8), (14.2, 1.7, 35.6, 3.1)),
        "The paper had 240 test clips; with fewer the data differ, and the task is easier.",
    ),
    "reed_sprites": Published(_SPRITES),
    "lpc_sprites": Published(
        _SPRITES, "The data differ: the paper's Sprites are other characters in the same artwork."
    ),
    "norb": Published(_row((37.5, 1.3, 44.7, 2.1), (31.2, 1.9, 42.7, 2.9), (12.9, 3.7, 21.8, 7.0))),
}

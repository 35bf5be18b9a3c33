"""The papers' figures, not ours."""

from typing import NamedTuple

from gvae_tf.sweep.findings import Figure


class Published(NamedTuple):
    """`scores` are by model and column. `difference` says how our data differs from the paper's."""

    scores: dict[str, dict[str, Figure]]
    difference: str = ""


def _row(*figures: tuple[float, float, float, float]) -> dict[str, dict[str, Figure]]:
    return {
        model: {"paper_1_shot": Figure(*values[:2]), "paper_5_shot": Figure(*values[2:])}
        for model, values in zip(("gvae", "mlvae", "vae"), figures, strict=True)
    }


_SPRITES = _row((81.3, 7.4, 84.7, 4.8), (53.5, 16.7, 65.0, 14.6), (5.0, 1.4, 9.5, 3.1))

# Of Hosoya 2019.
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


def _faces(*figures: tuple[int, int, int, int]) -> dict[str, dict[str, dict[str, float]]]:
    """From thousandths: Black female, Black male, White female, White male."""
    return {
        model: {
            race: {"female": female / 1000, "male": male / 1000}
            for race, (female, male) in (("Black", f1[:2]), ("White", f1[2:]))
        }
        for model, f1 in zip(("nested_vae", "beta_vae", "dip_vae_i"), figures, strict=True)
    }


# Table 1 of the supplement to Vowels et al. 2020: F1 by model, race and sex.
FACES = {
    ("white_percent", percent): _faces(*figures)
    for percent, *figures in (
        (100, (671, 724, 698, 749), (446, 553, 405, 544), (448, 565, 404, 548)),
        (90, (682, 735, 698, 737), (457, 576, 466, 579), (434, 564, 415, 538)),
        (80, (682, 735, 720, 763), (441, 587, 417, 555), (383, 564, 430, 572)),
        (70, (682, 731, 679, 731), (404, 529, 436, 570), (383, 549, 417, 579)),
        (60, (669, 711, 679, 717), (393, 542, 450, 593), (428, 564, 423, 597)),
        (50, (625, 692, 646, 703), (442, 568, 408, 574), (413, 540, 428, 555)),
    )
}

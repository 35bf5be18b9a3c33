"""The tables of what the codes hold of the data's factors."""

from gvae_tf.evaluation.factor_scores import FactorScores

TITLES = {
    "mig": "MIG",
    "sap": "SAP",
    "factor_vae": "FactorVAE score",
    "dci_disentanglement": "DCI disentanglement",
    "dci_completeness": "DCI completeness",
    "dci_informativeness": "DCI informativeness",
}


def readable_rows(scores: FactorScores) -> list[list[str]]:
    columns = {**scores.readable, "chance": scores.chance}
    return [
        ["% read rightly", *columns],
        *(
            [name, *(f"{100 * one[name]:.1f}" for one in columns.values())]
            for name in scores.chance
        ),
    ]


def disentanglement_rows(scores: FactorScores) -> list[list[str]]:
    rows = ([title, f"{getattr(scores, name):.3f}"] for name, title in TITLES.items())
    return [["measure", "from 0 to 1"], *rows]

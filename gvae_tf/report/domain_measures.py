"""The columns of a table of scores across domains."""

from gvae_tf.evaluation.domains import CodeScores, DomainScores
from gvae_tf.evaluation.probes import macro_by_domain

MOST_CELLS = 4  # More pairs of domain and class are shown by their means.
PARITY, CHANGE = "adjusted parity", "change detection"
OUTER_MEAN = "NestedVAE's outer mean"


def f1_measures(f1: dict[str, dict[str, float]], study: DomainScores) -> dict[str, float]:
    cells = {f"{domain} {name} F1": f1[domain][name] for domain in f1 for name in f1[domain]}
    if len(cells) <= MOST_CELLS:
        return cells
    means = macro_by_domain(f1)
    where = "" if len(means) == 1 else ", {}"
    return {f"{study.factor} F1{where.format(domain)}": mean for domain, mean in means.items()}


def domain_title(study: DomainScores) -> str:
    return f"{study.domain} F1"


def measures(scores: CodeScores, study: DomainScores) -> dict[str, float]:
    """By title."""
    return {
        **f1_measures(scores.f1, study),
        **({} if scores.adjusted_parity is None else {PARITY: scores.adjusted_parity}),
        domain_title(study): scores.domain_f1,
        CHANGE: scores.change_detection,
    }

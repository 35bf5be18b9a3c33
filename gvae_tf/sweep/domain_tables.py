"""The tables of Vowels et al. 2020 for one data set, over the variants of its data."""

import collections
import re
import statistics
from collections.abc import Mapping, Sequence

from gvae_tf.config.data import BUILT_IN
from gvae_tf.evaluation.baselines import UNTUNED_TRUNK
from gvae_tf.evaluation.domains import CodeScores, DomainScores
from gvae_tf.evaluation.probes import adjusted_parity, macro_by_domain
from gvae_tf.models import MODELS
from gvae_tf.report.domains import (
    CHANGE,
    OUTER_MEAN,
    PARITY,
    domain_title,
    f1_measures,
    measures,
)
from gvae_tf.sweep.findings import COUNTS, Cell, Column, Figure, Row, Table, over_seeds
from gvae_tf.sweep.published import FACES

Variant = tuple[str, int]  # A built-in data set's first option, and its value.


def by_variant(cells: Sequence[Cell], study: DomainScores) -> Table:
    """A row for each variant and method, with the paper's beside ours."""
    option, _ = _variant(cells[0])
    titles = list(measures(study.content, study))
    counts = {(_variant(cell), cell.title): cell.counts for cell in cells}
    rows = []
    for variant, methods in _scores(cells).items():
        place = {option: Figure(variant[1])} if option else {}
        for method, seeds in methods.items():
            figures = _over_seeds([measures(scores, study) for scores in seeds])
            rows.append(Row(method, place | figures | counts.get((variant, method), {})))
        for model, f1 in FACES.get(variant, {}).items():
            parity = adjusted_parity(list(macro_by_domain(f1).values()), 0.5)
            figures = _over_seeds([{**f1_measures(f1, study), PARITY: parity}])
            rows.append(Row(f"{MODELS[model].TITLE} (paper)", place | figures, published=True))
    first = {option: Column(option.replace("_", " "), 0)} if option else {}
    return Table(first | _columns(titles) | COUNTS, rows)


def overview(cells: Sequence[Cell], study: DomainScores) -> Table:
    """A row for each method: its macro F1 in each variant, and then means over all the variants.

    Where a run is scored on one domain alone, the parity is that of the variants.
    """
    variants = _scores(cells)
    f1_titles = [f"F1 at {value}" for _, value in variants]
    rows = []
    for method in dict.fromkeys(method for methods in variants.values() for method in methods):
        seeds, runs = [], [methods.get(method, []) for methods in variants.values()]
        for scores in zip(*runs, strict=False):
            f1 = [one.macro_f1 for one in scores]
            parities = [one.adjusted_parity for one in scores if one.adjusted_parity is not None]
            parities = parities or [adjusted_parity(f1, study.chance.macro_f1)]
            means = {
                "mean F1": statistics.mean(f1),
                PARITY: statistics.mean(parities),
                domain_title(study): statistics.mean(one.domain_f1 for one in scores),
                CHANGE: statistics.mean(one.change_detection for one in scores),
            }
            seeds.append(dict(zip(f1_titles, f1, strict=True)) | means)
        if seeds:
            rows.append(Row(method, _over_seeds(seeds)))
    return Table(_columns([*f1_titles, "mean F1", PARITY, domain_title(study), CHANGE]), rows)


def domain_remarks(cells: Sequence[Cell], study: DomainScores) -> list[str]:
    lines = [f"The groups are made from the labels of {study.factor}: the classes are not unseen."]
    if any(_variant(cell) in FACES for cell in cells):
        lines.append(
            "Rows marked (paper) are the figures of Vowels et al. 2020, with other networks and "
            "another split; their parity is computed from their four F1."
        )
    return lines


def _variant(cell: Cell) -> Variant:
    option, value = next(iter(cell.data_options.items()))
    return (option, value) if cell.dataset in BUILT_IN else ("", 0)


def _scores(cells: Sequence[Cell]) -> dict[Variant, dict[str, list[CodeScores]]]:
    """Each seed's scores, by variant and method, for the variants that have begun."""
    variants: dict[Variant, dict[str, list[CodeScores]]] = collections.defaultdict(dict)
    baselines: dict[Variant, dict[str, list[CodeScores]]] = collections.defaultdict(dict)
    for cell in cells:
        studies = [run.domains for run in cell.runs if run.domains]
        if studies or cell.replaced:
            methods = variants[_variant(cell)]
            methods[cell.title] = [study.content for study in studies]
            if outer := [study.latent for study in studies if study.latent]:
                methods[OUTER_MEAN] = outer
        for study in studies:
            rows = baselines[_variant(cell)]
            rows |= {UNTUNED_TRUNK: [study.trunk]} if study.trunk else {}
            rows |= {"raw pixels": [study.pixels], "chance": [study.chance]}
    return {key: methods | baselines.get(key, {}) for key, methods in variants.items()}


def _over_seeds(seeds: Sequence[Mapping[str, float]]) -> dict[str, Figure]:
    titles = seeds[0] if seeds else ()
    return {_name(title): over_seeds([seed[title] for seed in seeds]) for title in titles}


def _columns(titles: Sequence[str]) -> dict[str, Column]:
    return {_name(title): Column(title, 3, has_std=True) for title in titles}


def _name(title: str) -> str:
    return re.sub(r"\W+", "_", title.lower())

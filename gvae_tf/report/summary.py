"""A run's scores in a few lines of text."""

from collections.abc import Mapping, Sequence

from gvae_tf.evaluation.baselines import UNTUNED_TRUNK
from gvae_tf.evaluation.domains import CodeScores, DomainScores
from gvae_tf.evaluation.few_shot import Score
from gvae_tf.report.domains import OUTER_MEAN, measures
from gvae_tf.report.factors import disentanglement_rows, readable_rows
from gvae_tf.report.recognition import sections
from gvae_tf.report.rendering import data_name
from gvae_tf.report.swaps import swap_verdict, swap_warning
from gvae_tf.report.verdict import raw_name, scored_classes, verdict
from gvae_tf.results import Results

Rows = list[list[str]]


def score_rows(results: Results, rivals: Sequence[Results] = ()) -> Rows:
    """A header, the models, and then the baselines."""
    runs = (results, *rivals)
    return _domain_rows(results.domains, runs) if results.domains else _few_shot_rows(runs)


def _few_shot_rows(runs: Sequence[Results]) -> Rows:
    counts, baselines = list(runs[0].few_shot), runs[0].baselines

    def cells(scores: Mapping[int, Score]) -> list[str]:
        return [
            f"{scores[shots].mean:.1f} ± {scores[shots].std:.1f}" if shots in scores else ""
            for shots in counts
        ]

    trunk = next(filter(None, (run.baselines.trunk for run in runs)), None)
    collapsed = ["collapsed"] * len(counts)
    return [
        ["% correct", *(f"{shots}-shot" for shots in counts)],
        *(
            [run.about.title, *(collapsed if run.collapsed else cells(run.few_shot))]
            for run in runs
        ),
        *([[UNTUNED_TRUNK, *cells(trunk)]] if trunk else []),
        *([["colour histogram", *cells(baselines.histogram)]] if baselines.histogram else []),
        [raw_name(runs[0]), *cells(baselines.pixels)],
        ["chance", *(f"{chance:.1f}" for chance in baselines.chance.values())],
    ]


def _domain_rows(study: DomainScores, runs: Sequence[Results]) -> Rows:
    titles = list(measures(study.content, study))

    def row(name: str, scores: CodeScores) -> list[str]:
        return [name, *(f"{value:.3f}" for value in measures(scores, study).values())]

    rows = [["code", *titles]]
    for run in runs:
        if run.collapsed or run.domains is None:
            rows.append([run.about.title, *["collapsed"] * len(titles)])
            continue
        rows.append(row(run.about.title, run.domains.content))
        if run.domains.latent:
            rows.append(row(OUTER_MEAN, run.domains.latent))
    trunks = [run.domains.trunk for run in runs if run.domains and run.domains.trunk]
    rows += [row(UNTUNED_TRUNK, trunk) for trunk in trunks[:1]]
    return [*rows, row("raw pixels", study.pixels), row("chance", study.chance)]


def _aligned(rows: Rows) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        f"  {name:<{first}}"
        + "".join(map(str.rjust, cells, (width + 2 for width in widths), strict=True))
        for name, *cells in rows
    ]


def summary(results: Results) -> str:
    """Of a run that has not collapsed."""
    rates = [section.sentence for section in sections(results)]
    if not results.few_shot:
        return "\n".join([*(rates or ["There are no scores."]), *results.notes])
    scored = scored_classes(results)
    if results.domains:
        scored = (
            f"{results.domains.factor.capitalize()} of {results.images:,} {results.split} images"
        )
    options = "".join(f", --{name}={value}" for name, value in results.data_options.items())
    table = _aligned(score_rows(results))
    if factors := results.factor_scores:
        table += _aligned(readable_rows(factors)) + _aligned(disentanglement_rows(factors))
    dims = ", ".join(f"{count} {code}" for code, count in results.effective_dims.by_code().items())
    heading = f"{scored} of {data_name(results.dataset)}{options}:"
    verdicts = verdict(results), *rates, swap_verdict(results), swap_warning(results)
    lines = [heading, *table, *verdicts, f"Effective dimensions: {dims}.", *results.notes]
    return "\n".join(filter(None, lines))

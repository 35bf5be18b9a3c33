"""A run's scores in a few lines of text."""

from collections.abc import Mapping, Sequence

from gvae_tf.evaluation.few_shot import Score
from gvae_tf.report.rendering import MODEL_NAMES
from gvae_tf.results import Results


def few_shot_rows(results: Results, rivals: Sequence[Results] = ()) -> list[list[str]]:
    """A header, the models, and then the baselines."""

    def cells(scores: Mapping[int, Score]) -> list[str]:
        return [
            f"{scores[shots].mean:.1f} ± {scores[shots].std:.1f}" if shots in scores else ""
            for shots in results.few_shot
        ]

    collapsed = ["collapsed"] * len(results.few_shot)
    return [
        ["% correct", *(f"{shots}-shot" for shots in results.few_shot)],
        *(
            [MODEL_NAMES[run.model], *(collapsed if run.collapsed else cells(run.few_shot))]
            for run in (results, *rivals)
        ),
        ["colour histogram", *cells(results.baselines.histogram)],
        ["raw pixels", *cells(results.baselines.pixels)],
        ["chance", *(f"{chance:.1f}" for chance in results.baselines.chance.values())],
    ]


def summary(results: Results) -> str:
    if results.collapsed:
        return (
            f"The run collapsed: {results.collapsed}. Its scores are no result. "
            "Train longer, or with fewer --transformation_dims or another --seed."
        )
    dims = results.effective_dims
    lines = [f"{results.classes:,} unseen {results.split} classes of {results.dataset}:"]
    for name, *cells in few_shot_rows(results):
        lines.append(f"  {name:<17}" + "".join(f"{cell:>13}" for cell in cells))
    lines.append(
        f"Effective dimensions: {dims.content} content, {dims.transformation} transformation."
    )
    return "\n".join([*lines, *results.notes])

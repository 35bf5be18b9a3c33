"""In plain words: was the training worth it, and what to try if not."""

from gvae_tf.results import Results

# Points of 1-shot within which two codes count as level.
MARGIN = 1.0
FEW_CLASSES = 10


def raw_name(results: Results) -> str:
    """Vectors have no histogram."""
    return "raw pixels" if results.baselines.histogram or not results.few_shot else "raw features"


def verdict(results: Results) -> str:
    """Empty where there is no few-shot score of unseen classes."""
    if 1 not in results.few_shot or results.domains:
        return ""
    ours, raw = results.few_shot[1].mean, results.baselines.pixels[1].mean
    figures = f"{ours:.1f} % against {raw:.1f} % from one known example"
    histogram = results.baselines.histogram.get(1)
    if ours > raw + MARGIN:
        words = [f"The model beats {raw_name(results)}: {figures}."]
        if histogram and histogram.mean > ours + MARGIN:
            words.append(f"A colour histogram does better still. {_remedy(results)}")
    elif min(ours, raw) > 100 - 2 * MARGIN:
        words = [
            f"The model is level with {raw_name(results)}: {figures}. These classes are too easy "
            "to show more: add examples that vary as much as those that you will meet."
        ]
    else:
        words = [f"The model does not beat {raw_name(results)}: {figures}. {_remedy(results)}"]
    if results.classes < FEW_CLASSES:
        words.append(f"With only {results.classes} classes to score, these figures are rough.")
    return " ".join(words)


def _remedy(results: Results) -> str:
    if not results.model.startswith("contrastive"):
        return "Try --model=contrastive_gvae, or more --minutes."
    return (
        "Check that each group shows one subject, and crop to it. Then try more groups, more "
        "--minutes, or a larger --image_size if the differences are small."
    )


def collapse_advice(results: Results) -> str:
    dims = results.effective_dims
    if results.model.startswith("contrastive"):
        remedy = "a lower --class_spread_weight"
    elif dims.latent == 0:
        remedy = "a lower --nested_weight, --nested_training=detached"
    elif dims.transformation is None:
        remedy = "a lower --content_kl_weight"
    else:
        remedy = "fewer --transformation_dims"
    return f"Train longer, or with {remedy} or another --seed."

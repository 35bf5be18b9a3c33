"""In plain words: was the training worth it, and what to try if not."""

from gvae_tf.evaluation.baselines import UNTUNED_TRUNK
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
    baselines = {raw_name(results): results.baselines.pixels[1].mean}
    if results.baselines.histogram:
        baselines["a colour histogram"] = results.baselines.histogram[1].mean
    if results.baselines.trunk:
        baselines[f"the {UNTUNED_TRUNK}"] = results.baselines.trunk[1].mean
    rival = max(baselines, key=baselines.__getitem__)
    ours, theirs = results.few_shot[1].mean, baselines[rival]
    against = f"{rival}, the strongest baseline" if len(baselines) > 1 else rival
    figures = f"{against}: {ours:.1f} % against {theirs:.1f} % from one known example"
    if ours > theirs + MARGIN:
        words = [f"The model beats {figures}."]
    elif min(ours, theirs) > 100 - 2 * MARGIN:
        words = [
            f"The model is level with {figures}. These classes are too easy to show more: add "
            "examples that vary as much as those that you will meet."
        ]
    else:
        words = [f"The model does not beat {figures}. {results.about.if_weak}"]
    if results.classes < FEW_CLASSES:
        words.append(f"With only {results.classes} classes to score, these figures are rough.")
    return " ".join(words)


def scored_classes(results: Results) -> str:
    if results.chose_checkpoint:
        return f"{results.classes:,} checkpoint-choosing {results.split} classes"
    split = "" if results.split == "all" else f"{results.split} "
    return f"{results.classes:,} unseen {split}classes"


def collapse_advice(results: Results) -> str:
    return f"Train longer, or with {results.about.if_collapsed} or another --seed."

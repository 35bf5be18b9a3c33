"""The error rates of naming, in words and tables."""

from typing import NamedTuple

from gvae_tf.data.own.names import counted
from gvae_tf.evaluation.recognition import TOP, Recognition
from gvae_tf.results import Results


class Section(NamedTuple):
    """`key` names the field of the results, and the pictures of its mistakes."""

    key: str
    title: str
    method: str
    scores: Recognition

    @property
    def rows(self) -> list[list[str]]:
        scores = self.scores
        rates = {"right name first (top-1)": scores.top_1}
        if scores.names > TOP:
            rates[f"right name among five (top-{TOP})"] = scores.top_5
        rates["mean average precision (mAP)"] = scores.mean_average_precision
        for percent, rate in scores.right_at_false_accepts.items():
            rates[f"named rightly while {percent} % of strangers get a name"] = rate
        cells = ([t, f"{r.mean:.1f}", f"{r.low:.1f} to {r.high:.1f}"] for t, r in rates.items())
        return [["", "%", "95 % interval"], *cells]

    @property
    def sentence(self) -> str:
        scores = self.scores
        return (
            f"{self.title}: among {counted(scores.names, 'name')} with up to "
            f"{counted(scores.shots, 'known picture')} each, {scores.top_1} get the right one "
            f"first. While 5 % of strangers get a name, {scores.right_at_false_accepts[5]} are "
            "named rightly. The brackets hold 95 % intervals."
        )


def sections(results: Results) -> list[Section]:
    found = []
    if results.known_subjects:
        method = (
            "The model trained on these subjects, and its gallery is of training pictures. This "
            "says nothing of subjects that are added later."
        )
        title = "New photos of known subjects"
        found.append(Section("known_subjects", title, method, results.known_subjects))
    if results.recognition:
        method = "Random pictures of each scored class make a gallery, and the others are named."
        title = "Checkpoint-choosing subjects" if results.chose_checkpoint else "New subjects"
        found.append(Section("recognition", title, method, results.recognition))
    return found

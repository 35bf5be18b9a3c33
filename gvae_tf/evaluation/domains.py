"""Does a code hold the class in every domain, and nothing of the domain?"""

import dataclasses
import statistics
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.evaluation import probes
from gvae_tf.evaluation.baselines import pixel_code
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.measure import Measure, Scored
from gvae_tf.evaluation.views import in_order

MAPPED_IMAGES, MOST_FOREST_IMAGES = 1200, 20_000


@dataclasses.dataclass(frozen=True)
class CodeScores:
    """Attributes:
    f1: by domain and class, on the unseen images, of a forest fitted on the training codes.
    domain_f1: macro F1 of a forest that names the domain. Low is good.
    adjusted_parity: of the domains' macro F1; None where the unseen images have one domain.
    change_detection: the share of unseen pairs that distance rightly calls the same class or not.
    """

    f1: dict[str, dict[str, float]]
    domain_f1: float
    adjusted_parity: float | None
    change_detection: float

    @property
    def macro_f1(self) -> float:
        return statistics.mean(probes.macro_by_domain(self.f1).values())


@dataclasses.dataclass(frozen=True)
class DomainScores:
    """`factor` and `domain` say what the classes and domains are. `latent` is NestedVAE's, and
    `trunk` that of a run's pretrained trunk before tuning."""

    factor: str
    domain: str
    content: CodeScores
    latent: CodeScores | None
    pixels: CodeScores
    chance: CodeScores
    trunk: CodeScores | None = None


@dataclasses.dataclass(frozen=True)
class CodeMap:
    """Content codes in two dimensions, `[N, 2]`, with each one's labels."""

    points: NDArray[Any]
    classes: NDArray[np.str_]
    domains: NDArray[np.str_]


# Raw pixels take the longest to score, and the runs of a sweep share them.
_pixel_scores: dict[tuple[str, ...], CodeScores] = {}


class DomainStudy:
    """Scores codes of the training images followed by the unseen ones. Both need domains.

    The domain is probed on the unseen images, and on the training images of the domains that those
    lack: on all six angles of the digits, and on the test faces alone.
    """

    def __init__(self, training: GroupedImages, unseen: GroupedImages) -> None:
        if training.domains is None or unseen.domains is None:
            raise ValueError("Expected images with domains. Received: domains=None")
        self.images = np.concatenate([training.images, unseen.images])
        self._classes = np.concatenate([training.labels(), unseen.labels()])
        self._domains = np.concatenate([training.domains, unseen.domains])
        self._key = training.fingerprint, unseen.fingerprint, *dict.fromkeys(self._classes)
        self._unseen = np.arange(len(self.images)) >= len(training.images)
        self._probed = self._unseen | ~np.isin(self._domains, unseen.domains)

    def scores(self, coder: Coder, factor: str = "class", domain: str = "domain") -> DomainScores:
        codes = coder.encode(self.images)
        if self._key not in _pixel_scores:
            _pixel_scores[self._key] = self.score_code(pixel_code(self.images))
        pixels = _pixel_scores[self._key]
        return DomainScores(
            factor,
            domain,
            content=self.score_code(codes.content),
            latent=self.score_code(codes.latent) if "latent" in codes._fields else None,
            pixels=pixels,
            chance=CodeScores(
                f1={name: dict.fromkeys(f1, self._chance) for name, f1 in pixels.f1.items()},
                domain_f1=1 / len(np.unique(self._domains)),
                adjusted_parity=None if pixels.adjusted_parity is None else 0.0,
                change_detection=0.5,
            ),
        )

    def score_code(self, code: NDArray[Any]) -> CodeScores:
        unseen, classes, domains = self._unseen, self._classes, self._domains
        predictions = probes.forest_predictions(code[~unseen], classes[~unseen], code[unseen])
        f1 = {}
        for name in in_order(np.unique(domains[unseen])):
            inside = domains[unseen] == name
            f1[name] = probes.f1_by_label(classes[unseen][inside], predictions[inside])
        macro = list(probes.macro_by_domain(f1).values())
        return CodeScores(
            f1,
            domain_f1=probes.half_and_half_f1(code[self._probed], domains[self._probed]),
            adjusted_parity=probes.adjusted_parity(macro, self._chance) if len(f1) > 1 else None,
            change_detection=probes.change_detection(code[unseen], classes[unseen]),
        )

    def code_map(self, coder: Coder) -> CodeMap:
        """By t-SNE, of a sample of the images on which the domain is probed."""
        chosen = np.random.RandomState(0).permutation(np.flatnonzero(self._probed))[:MAPPED_IMAGES]
        content = coder.encode(self.images[chosen]).content
        embedding = TSNE(perplexity=min(30, len(chosen) / 3), init="random", random_state=0)
        return CodeMap(
            embedding.fit_transform(content), self._classes[chosen], self._domains[chosen]
        )

    @property
    def _chance(self) -> float:
        return 1 / len(np.unique(self._classes))


def study_of(training: GroupedImages, unseen: GroupedImages) -> DomainStudy:
    return DomainStudy(training.excerpt(len(training.class_sizes), MOST_FOREST_IMAGES), unseen)


def _domain_scores(scored: Scored) -> DomainScores:
    assert scored.training and scored.factors
    study = study_of(scored.training, scored.data)
    trunk = study.score_code(scored.untuned(study.images)) if scored.untuned else None
    return dataclasses.replace(study.scores(scored.coder, *scored.factors), trunk=trunk)


DOMAINS = Measure("domains", _domain_scores, needs=lambda it: it.factors and it.training)

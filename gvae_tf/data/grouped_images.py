"""A split of a data set."""

import bisect
import dataclasses
import functools
import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.stored_images import Images, StoredImages

# The factors that are attributes too.
ATTRIBUTES = {"view": "views", "pose": "poses", "domain": "domains"}
# What `excerpt` leaves a class at least, if it has them: enough for five shots and a probe.
FEWEST_EXCERPTED = 6
USUAL_GROUP = 4


def random_places(class_ids: NDArray[Any], random: np.random.RandomState) -> NDArray[np.int64]:
    """Each row's place, from 0, when its class is shuffled."""
    sizes, shuffled = np.bincount(class_ids), np.lexsort((random.rand(len(class_ids)), class_ids))
    return shuffled.argsort() - (np.cumsum(sizes) - sizes)[class_ids]


def less_class_means(rows: NDArray[Any], class_ids: NDArray[np.int64]) -> NDArray[Any]:
    """In float64. The rows are in order of class."""
    sizes = np.bincount(class_ids)
    sums = np.add.reduceat(rows, np.cumsum(sizes) - sizes, dtype=np.float64)
    return rows - (sums / sizes[:, None])[class_ids]


@dataclasses.dataclass(frozen=True, eq=False)
class GroupedImages:
    """Images in order of class.

    Attributes:
        images: uint8 `[N, H, W, C]`, or float32 vectors `[N, D]`; in memory or on disk.
        class_ids: `[N]`, rising from 0.
        views: `[N]` names of the viewpoint or light, for analyses only.
        poses: `[N]` names, equal where two images differ in nothing but their class; or empty.
        domains: `[N]` names of what the content should not depend on, such as an angle.
        class_names: one for each class.
        other_factors: `[N]` values by the factor's name, such as a shape or a colour.
    """

    images: Images
    class_ids: NDArray[np.int64]
    views: NDArray[np.str_] | None = None
    poses: NDArray[np.str_] | None = None
    domains: NDArray[np.str_] | None = None
    class_names: NDArray[np.str_] | None = None
    other_factors: Mapping[str, NDArray[np.str_]] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(
        cls,
        images: Images,
        class_ids: NDArray[np.int64],
        factors: Mapping[str, NDArray[np.str_]],
        class_names: NDArray[np.str_] | None = None,
    ) -> GroupedImages:
        others = {name: values for name, values in factors.items() if name not in ATTRIBUTES}
        views, poses, domains = map(factors.get, ATTRIBUTES)
        return cls(images, class_ids, views, poses, domains, class_names, others)

    def __post_init__(self) -> None:
        kind = self.images.dtype.name, self.images.ndim
        if kind not in (("uint8", 4), ("float32", 2)) or not len(self.images):
            raise ValueError(
                "Expected uint8 images [N, H, W, C] or float32 vectors [N, D]. "
                f"Received: {self.images.dtype} of shape {self.images.shape}"
            )
        for labels in (self.class_ids, *self.factors.values()):
            if labels.shape != self.images.shape[:1]:
                raise ValueError(f"Expected {len(self.images)} labels. Received: {labels.shape}")
        if self.class_ids[0] != 0 or not np.isin(np.diff(self.class_ids), (0, 1)).all():
            raise ValueError("Expected class_ids in rising order from 0, with none left out.")
        if self.class_names is not None and len(self.class_names) != len(self.class_sizes):
            raise ValueError(
                f"Expected {len(self.class_sizes)} class_names. Received: {len(self.class_names)}"
            )

    @property
    def factors(self) -> dict[str, NDArray[np.str_]]:
        """Each image's values by name: any `view`, `pose` and `domain`, and the other factors."""
        known = {name: getattr(self, attribute) for name, attribute in ATTRIBUTES.items()}
        return {name: v for name, v in known.items() if v is not None} | dict(self.other_factors)

    @property
    def image_shape(self) -> tuple[int, ...]:
        return self.images.shape[1:]

    @property
    def are_vectors(self) -> bool:
        return self.images.ndim == 2

    @functools.cached_property
    def class_sizes(self) -> NDArray[np.int64]:
        return np.bincount(self.class_ids)

    @functools.cached_property
    def class_starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.class_sizes) - self.class_sizes

    @functools.cached_property
    def fingerprint(self) -> str:
        """Changes with any pixel, class or domain, and with nothing else."""
        digest = hashlib.sha256(np.array([*self.images.shape, *self.class_sizes], "<i8").data)
        for start in range(0, len(self.images), 256):
            digest.update(np.ascontiguousarray(self.images[start : start + 256]).data)
        if self.domains is not None:
            digest.update("\0".join(self.domains).encode())
        return digest.hexdigest()

    def labels(self) -> NDArray[np.str_]:
        """Each image's class by name, or by number where the classes have no names."""
        names = self.class_names
        return self.class_ids.astype(str) if names is None else names[self.class_ids]

    def subset(self, chosen: NDArray[np.bool_]) -> GroupedImages:
        """The chosen images, with the classes that are left numbered anew."""
        kept, class_ids = np.unique(self.class_ids[chosen], return_inverse=True)
        factors = {name: values[chosen] for name, values in self.factors.items()}
        names = None if self.class_names is None else self.class_names[kept]
        images = self.images
        images = images.subset(chosen) if isinstance(images, StoredImages) else images[chosen]
        return self.of(images, class_ids, factors, names)

    def some_classes(self, count: int) -> GroupedImages:
        """At most `count` random classes, the same ones at every call."""
        return self.subset(self.in_some_classes(count))

    def in_some_classes(self, count: int) -> NDArray[np.bool_]:
        chosen = np.random.RandomState(0).permutation(len(self.class_sizes))[:count]
        return np.isin(self.class_ids, chosen)

    def excerpt(self, classes: int, images: int) -> GroupedImages:
        """At most so many random classes and images, in memory. The largest classes give way."""
        part = self
        if len(self.class_sizes) > classes or len(self.images) > images:
            part = self.some_classes(max(2, min(classes, images // FEWEST_EXCERPTED)))
            sizes = part.class_sizes
            most = bisect.bisect(
                range(sizes.max()), images, key=lambda n: np.minimum(sizes, n + 1).sum()
            )
            part = part.at_most(max(2, most))
        return dataclasses.replace(part, images=np.asarray(part.images))

    def at_most(self, count: int) -> GroupedImages:
        """So many random images of each class, the same ones at every call."""
        return self.subset(random_places(self.class_ids, np.random.RandomState(0)) < count)

    @functools.cached_property
    def in_order_of_use(self) -> NDArray[np.int64]:
        """All images' indices, so that any first few make a good set to train on: they hold a
        group of every class before they hold a second group of any."""
        random = np.random.RandomState(0)
        places = random_places(self.class_ids, random)
        turns = random.permutation(len(self.class_sizes))[self.class_ids]
        is_alone = self.class_sizes[self.class_ids] == 1
        return np.lexsort((places, turns, places // USUAL_GROUP, is_alone))

    def first(self, count: int | None) -> GroupedImages:
        """So many in order of use, or all."""
        if count is None or count >= len(self.images):
            return self
        return self.subset(self.in_order_of_use.argsort() < count)

    def sample(self, count: int) -> NDArray[Any]:
        """At most `count` images, the same ones at every call."""
        return self.images[np.random.RandomState(0).permutation(len(self.images))[:count]]

    def pixel_statistics(self) -> tuple[Any, Any]:
        """One mean and one s.d. for all pixels, the s.d. at least one grey level. For vectors, a
        list of each, with an s.d. of 1 for a feature that never varies."""
        if self.are_vectors:
            vectors = self.sample(2**24 // self.image_shape[0] + 2).astype(np.float64)
            stddev = np.where(np.ptp(vectors, axis=0) > 0, vectors.std(axis=0), 1.0)
            return vectors.mean(axis=0).tolist(), stddev.tolist()
        chosen = np.random.RandomState(0).permutation(len(self.images))[:4096]
        shares = np.mean(
            [np.bincount(self.images[i].ravel(), minlength=256) for i in chosen], axis=0
        )
        levels = np.arange(256)
        mean = np.average(levels, weights=shares)
        return float(mean), max(1.0, float(np.average((levels - mean) ** 2, weights=shares) ** 0.5))

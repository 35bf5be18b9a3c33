"""A split of a data set, in memory."""

import dataclasses
import functools
import hashlib

import numpy as np
from numpy.typing import NDArray


@dataclasses.dataclass(frozen=True, eq=False)
class GroupedImages:
    """Images in order of class.

    Attributes:
        images: uint8 `[N, H, W, C]`.
        class_ids: `[N]`, rising from 0.
        views: `[N]` names of the viewpoint or light, for analyses only.
        poses: `[N]` names, equal where two images differ in nothing but their class.
        domains: `[N]` names of what the content should not depend on, such as an angle.
        class_names: one for each class.
    """

    images: NDArray[np.uint8]
    class_ids: NDArray[np.int64]
    views: NDArray[np.str_] | None = None
    poses: NDArray[np.str_] | None = None
    domains: NDArray[np.str_] | None = None
    class_names: NDArray[np.str_] | None = None

    def __post_init__(self) -> None:
        if self.images.dtype != np.uint8 or self.images.ndim != 4 or not len(self.images):
            raise ValueError(
                "Expected uint8 images [N, H, W, C]. "
                f"Received: {self.images.dtype} of shape {self.images.shape}"
            )
        for labels in (self.class_ids, self.views, self.poses, self.domains):
            if labels is not None and labels.shape != self.images.shape[:1]:
                raise ValueError(f"Expected {len(self.images)} labels. Received: {labels.shape}")
        if self.class_ids[0] != 0 or not np.isin(np.diff(self.class_ids), (0, 1)).all():
            raise ValueError("Expected class_ids in rising order from 0, with none left out.")
        if self.class_names is not None and len(self.class_names) != len(self.class_sizes):
            raise ValueError(
                f"Expected {len(self.class_sizes)} class_names. Received: {len(self.class_names)}"
            )

    @property
    def image_shape(self) -> tuple[int, int, int]:
        _, height, width, channels = self.images.shape
        return height, width, channels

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
        digest.update(np.ascontiguousarray(self.images).data)
        if self.domains is not None:
            digest.update("\0".join(self.domains).encode())
        return digest.hexdigest()

    def labels(self) -> NDArray[np.str_]:
        """Each image's class by name, or by number where the classes have no names."""
        names = self.class_names
        return self.class_ids.astype(str) if names is None else names[self.class_ids]

    def subset(self, chosen: NDArray[np.bool_]) -> "GroupedImages":
        """The chosen images, with the classes that are left numbered anew."""
        kept, class_ids = np.unique(self.class_ids[chosen], return_inverse=True)
        views, poses, domains = (
            None if labels is None else labels[chosen]
            for labels in (self.views, self.poses, self.domains)
        )
        names = None if self.class_names is None else self.class_names[kept]
        return GroupedImages(self.images[chosen], class_ids, views, poses, domains, names)

    def sample(self, count: int) -> NDArray[np.uint8]:
        """At most `count` images, the same ones at every call."""
        return self.images[np.random.RandomState(0).permutation(len(self.images))[:count]]

    def pixel_statistics(self) -> tuple[float, float]:
        """One mean and one s.d. for all pixels. The s.d. is at least one grey level."""
        shares = np.mean([np.bincount(i.ravel(), minlength=256) for i in self.sample(4096)], axis=0)
        levels = np.arange(256)
        mean = np.average(levels, weights=shares)
        return float(mean), max(1.0, float(np.average((levels - mean) ** 2, weights=shares) ** 0.5))

"""What all the models share: batches of groups, the networks, the loss, the logs and saving."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import keras
import numpy as np
import tensorflow as tf

from gvae_tf.config.models import ModelSettings
from gvae_tf.config.run import Parts
from gvae_tf.keras_private import BuiltModel
from gvae_tf.layers import replicas
from gvae_tf.layers.base import check_rows
from gvae_tf.layers.gaussian import GaussianPosterior, distribution
from gvae_tf.models.declarations import AnyCodes, Batch, Description, Term, tuple_of
from gvae_tf.networks.choice import chosen_networks
from gvae_tf.networks.grids import ImageShape
from gvae_tf.networks.inventory import assign, named_layers, named_variables
from gvae_tf.networks.scaling import (
    PixelFormat,
    Statistic,
    own_scale,
    standardised,
    with_longer_side,
)

type Groups = tf.Tensor | Mapping[str, tf.Tensor]
type Terms = dict[str, tf.Tensor]


class GroupModel(BuiltModel):
    """A model of images that come in groups. Compile it with no loss: it has its own.

    It trains on uint8 images `[groups, members, H, W, C]`, or on a dict with those as `images` and
    a bool `mask`, `[groups, members]`, that is false for padding. Calling it gives `[groups]` under
    each of `TERMS`, before their weights. A subclass declares itself below, and defines `terms`.

    Args:
        image_shape: `(H, W, C)`; or `(D,)` for float32 vectors, which then take the images' place.
        sizes: of the codes, and then `networks`, where those are not given by name.
        networks: a name, or an `(encoder, decoder)` of names or of Keras models.
        pixel_mean, pixel_stddev: of the training pixels, 0..255; or one for each feature. Without
            them, 128 and 64 for images, and 0 and 1 for vectors.
        seed: of the samples. `keras.utils.set_random_seed` fixes the initial weights.
        options: the model's `SETTINGS` and those of its networks, by their flags' names.
    """

    SETTINGS: ClassVar[type[ModelSettings]] = ModelSettings
    TERMS: ClassVar[dict[str, Term]]
    # What the encoder gives. Each code has its size in the setting CODE_dims.
    CODES: ClassVar[tuple[str, ...]] = ("content",)
    # What it can do, besides encoding: draw from these codes, and pool the content of a group.
    DECODES_FROM: ClassVar[tuple[str, ...]] = ()
    POOLS: ClassVar[bool] = False
    # The codes without which it has not collapsed, each with a note for when it is unused.
    SPARE_CODES: ClassVar[dict[str, str]] = {}
    # For the report. The title is the name of the class, unless that class gives one.
    TITLE: ClassVar[str]
    SUMMARY: ClassVar[str] = "This model describes an image by one code, its content."
    USES_GROUPS: ClassVar[bool] = True
    # True where single dimensions of the content mean nothing, since no term singles them out.
    PRINCIPAL_AXES: ClassVar[bool] = False
    IF_COLLAPSED: ClassVar[str] = "a lower --learning_rate"
    IF_WEAK: ClassVar[str] = "Try --model=contrastive_gvae, or more --minutes."

    def __init_subclass__(cls) -> None:
        cls.TITLE = vars(cls).get("TITLE", cls.__name__)

    def __init__(
        self,
        image_shape: ImageShape = (64, 64, 3),
        *sizes: Any,
        pixel_mean: Statistic | None = None,
        pixel_stddev: Statistic | None = None,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        # Under mixed precision only the networks compute in half.
        shared = {"name": None, "trainable": True, "dtype": "float32"}
        super().__init__(**{name: options.pop(name, usual) for name, usual in shared.items()})
        if len(image_shape) not in (1, 3):
            raise ValueError(f"Expected an image_shape (H, W, C) or (D,). Received: {image_shape}")
        self.image_shape, self.seed = tuple(map(int, image_shape)), seed
        self.takes_vectors = len(image_shape) == 1
        mean, stddev = (0, 1) if self.takes_vectors else (128, 64)
        self.pixel_mean = np.array(mean if pixel_mean is None else pixel_mean, float)
        self.pixel_stddev = np.array(stddev if pixel_stddev is None else pixel_stddev, float)
        if not (self.pixel_stddev > 0).all():
            raise ValueError(f"Expected a positive pixel_stddev. Received: {pixel_stddev}")

        codes = list(dict.fromkeys(("content", *self.CODES)))
        in_order = [*(f"{code}_dims" for code in codes), "networks"]
        if len(sizes) > len(in_order):
            raise TypeError(f"Expected only {in_order} by position. Received: {sizes}")
        options = dict(**options, **dict(zip(in_order, sizes, strict=False)))
        networks = options.pop("networks", self.SETTINGS.DEFAULTS.get("networks", Parts.networks))
        self.settings: Any = self.SETTINGS.of(options)
        self.dims = {code: getattr(self.settings, f"{code}_dims") for code in codes}
        size = getattr(self.settings, "decoder_size", None)
        self.drawn_shape = with_longer_side(self.image_shape, size)
        self.term_weights = self.weigh_terms()

        self.make_layers()
        self.posterior_layers = [GaussianPosterior(self.dims[code]) for code in self.CODES]
        self.encoder, self.decoder = chosen_networks(
            networks,
            PixelFormat(self.image_shape, self.pixel_mean.tolist(), self.pixel_stddev.tolist()),
            self.drawn_shape,
            {code: self.dims[code] for code in self.CODES},
            {code: self.dims[code] for code in self.DECODES_FROM},
            {name: options[name] for name in options if name not in self.SETTINGS.declared()},
        )
        self._scales_own = [own_scale(network) is not None for network in self.networks]
        self.term_means = [keras.metrics.Mean(name=term) for term in self.TERMS]
        # Every weight exists by now, so the model can be saved or restored before its first call.
        self.built = True

    def make_layers(self) -> None:
        """Makes and builds any layers besides the encoder and the decoder."""

    def terms(self, batch: Batch, training: bool) -> Terms:
        """`[groups]` under each of `TERMS`, before their weights."""
        raise NotImplementedError

    def weigh_terms(self) -> dict[str, float]:
        """Each term's weight: the setting TERM_weight, or else 1."""
        return {term: getattr(self.settings, f"{term}_weight", 1.0) for term in self.TERMS}

    def call(self, groups: Groups, training: bool = False) -> Terms:
        terms = self.terms(self.as_batch(groups), training)
        weights = self.term_weights
        self.add_loss(sum(weights[term] * replicas.row_mean(terms[term]) for term in weights))
        return {term: terms[term] for term in weights}

    def compute_metrics(
        self, x: Groups, y: None, y_pred: Terms, sample_weight: Any = None
    ) -> Terms:
        for mean in self.term_means:
            if mean.name in y_pred:
                mean.update_state(y_pred[mean.name])
        return self.get_metrics_result()

    def encode(self, images: tf.Tensor) -> AnyCodes:
        """The codes of uint8 images `[N, H, W, C]`, each from its own image alone."""
        posteriors = list(map(distribution, self.posteriors(self.checked(images, "N"))))
        means, stddevs = [one.mean() for one in posteriors], [one.stddev() for one in posteriors]
        return tuple_of(self.CODES)(*means, *stddevs)

    def posteriors(self, images: tf.Tensor, training: bool = False) -> list[tf.Tensor]:
        """The Gaussian of each of `CODES`, for `[N, H, W, C]` or `[groups, members, H, W, C]`."""
        if images.shape.rank > 1 + len(self.image_shape):
            rows = self.posteriors(merge_groups(images), training)
            return [split_groups(gaussians, images) for gaussians in rows]
        pixels = images if self._scales_own[0] else self.standardised(images)
        outputs = keras.tree.flatten(self.encoder(pixels, training=training))
        return [layer(one) for layer, one in zip(self.posterior_layers, outputs, strict=True)]

    def standardised(self, images: tf.Tensor) -> tf.Tensor:
        return standardised(images, self.pixel_mean, self.pixel_stddev)

    def as_batch(self, groups: Groups) -> Batch:
        given = groups if isinstance(groups, Mapping) else {"images": groups}
        images = self.checked(given["images"], "groups", "members")
        mask = given["mask"] if "mask" in given else tf.ones(tf.shape(images)[:2])
        check_rows("a mask", mask := tf.cast(mask, tf.bool), images.shape[:2])
        class_id = given["class_id"] if "class_id" in given else replicas.positions(mask)
        return Batch(images, mask, class_id, given.get("class_size"), given.get("cached"))

    def checked(self, images: tf.Tensor, *leading_axes: str) -> tf.Tensor:
        images, dtype = tf.convert_to_tensor(images), self.example_spec.dtype
        # Floats could be on any scale, and the wrong one would train without complaint.
        if images.dtype != dtype or images.shape[len(leading_axes) :] != self.image_shape:
            expected = ", ".join([*leading_axes, *map(str, self.image_shape)])
            raise ValueError(
                f"Expected {dtype.name} {'vectors' if self.takes_vectors else 'images'} of shape "
                f"({expected}). Received: {images.dtype.name} of shape {images.shape}"
            )
        return images

    @property
    def networks(self) -> tuple[keras.Model, ...]:
        """As the constructor takes them."""
        return (self.encoder, self.decoder) if self.DECODES_FROM else (self.encoder,)

    @property
    def swaps(self) -> bool:
        return self.DECODES_FROM == ("content", "transformation")

    @property
    def sees_pictures(self) -> bool:
        """Whether a swap is drawn from the content picture itself, and not from its code."""
        return False

    @property
    def example_spec(self) -> tf.TensorSpec:
        """What `encode` takes, under its name in a SavedModel."""
        dtype, name = (tf.float32, "features") if self.takes_vectors else (tf.uint8, "image")
        return tf.TensorSpec((None, *self.image_shape), dtype, name)

    @property
    def decoder_specs(self) -> list[tf.TensorSpec]:
        return [tf.TensorSpec((None, self.dims[code]), name=code) for code in self.DECODES_FROM]

    @property
    def digest(self) -> str:
        """Of the weights. It tells whether two sets of codes can be compared."""
        weights = b"".join(weight.tobytes() for weight in self.get_weights())
        return hashlib.sha256(weights).hexdigest()[:16]

    @classmethod
    def describe(cls, settings: Any) -> Description:
        texts = cls.TITLE, cls.SUMMARY, cls.USES_GROUPS, cls.PRINCIPAL_AXES
        dims = {code: getattr(settings, f"{code}_dims") for code in ("content", *cls.CODES)}
        return Description(*texts, cls.IF_COLLAPSED, cls.IF_WEAK, dims, dict(cls.TERMS))

    def copy(self) -> Self:
        """With the same weights and random state, and no optimiser."""
        twin = self.from_config(self.get_config(), classes_in([self]))
        assign(twin, {name: one.numpy() for name, one in named_variables(self).items()}, "")
        return twin

    def with_networks(self, networks: Sequence[Any], **changes: Any) -> Self:
        """A model like this one around those very networks."""
        return type(self)(**self.arguments() | changes, networks=tuple(networks))

    def get_config(self) -> dict[str, Any]:
        # Layer by layer rather than by name, so that stored models outlive a change of design.
        networks = keras.saving.serialize_keras_object(list(self.networks))
        return {**self.arguments(), "networks": networks}

    def arguments(self) -> dict[str, Any]:
        """Those of its constructor, less the networks."""
        return {
            **{name: getattr(self, name) for name in ("name", "trainable", "image_shape", "seed")},
            **self.settings.values(),
            "pixel_mean": self.pixel_mean.tolist(),
            "pixel_stddev": self.pixel_stddev.tolist(),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        networks = keras.saving.deserialize_keras_object(config["networks"], custom_objects)
        return cls(**{**config, "networks": tuple(networks)})


def classes_in(networks: Sequence[Any]) -> dict[str, type]:
    """The classes of their layers that Keras does not know by itself."""
    kinds = {type(layer) for network in networks for layer in named_layers(network).values()}
    return {kind.__name__: kind for kind in kinds if kind.__module__.split(".")[0] != "keras"}


def merge_groups(values: tf.Tensor) -> tf.Tensor:
    return tf.reshape(values, [-1, *values.shape[2:]])


def split_groups(values: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    return tf.reshape(values, [*tf.unstack(tf.shape(like))[:2], *values.shape[1:]])

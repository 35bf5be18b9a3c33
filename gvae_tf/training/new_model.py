"""The model with which a run starts."""

import keras

from gvae_tf.data import GroupedImages
from gvae_tf.errors import UserError
from gvae_tf.models import MODELS, GroupModel
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.settings import Settings

SHAPING = ("networks", "content_dims", "transformation_dims", "latent_dims")


def new_model(settings: Settings, data: GroupedImages) -> GroupModel:
    """With random weights, or with the networks and pixel scale of the run in `init_from`."""
    keras.utils.set_random_seed(settings.seed)
    kind = MODELS[settings.model]
    arguments = {"image_shape": data.image_shape, "seed": settings.seed, **settings.model_options}
    if settings.init_from is None:
        mean, stddev = data.pixel_statistics()
        return kind(networks=settings.networks, pixel_mean=mean, pixel_stddev=stddev, **arguments)
    earlier = _earlier_model(RunDirectory(settings.init_from), settings, data)
    model = kind(
        networks=earlier.networks,
        pixel_mean=earlier.pixel_mean.tolist(),
        pixel_stddev=earlier.pixel_stddev.tolist(),
        **arguments,
    )
    # For the weights outside those two networks.
    model.set_weights(earlier.get_weights())
    return model


def _earlier_model(run: RunDirectory, settings: Settings, data: GroupedImages) -> GroupModel:
    earlier = run.read_manifest().settings
    model, _ = run.load_model()
    akin = [name for name, kind in MODELS.items() if kind.DECODES_FROM == model.DECODES_FROM]
    if settings.model not in akin:
        raise UserError(
            f"The networks of {run.path} fit --model={' or '.join(akin)}, not {settings.model}."
        )
    for name in SHAPING:
        if (value := getattr(earlier, name)) != getattr(settings, name):
            raise UserError(f"{run.path} has --{name}={value}: give that to start from it.")
    check_fits(model, data, run)
    return model


def check_fits(model: GroupModel, data: GroupedImages, run: RunDirectory) -> None:
    if model.image_shape == data.image_shape:
        return
    remedy = "choose a run and a --dataset that agree"
    if not (model.takes_vectors or data.are_vectors):
        height, width, channels = model.image_shape
        remedy += f", or for your own data give --image_size={width}x{height} --channels={channels}"
    raise UserError(
        f"{run.path} takes examples of shape {model.image_shape}, and this data has "
        f"{data.image_shape}: {remedy}."
    )

"""The model with which a run starts."""

import keras

from gvae_tf.data import GroupedImages
from gvae_tf.errors import UserError
from gvae_tf.models import MODELS, GroupedVAE
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.settings import Settings


def new_model(settings: Settings, data: GroupedImages) -> GroupedVAE:
    """With random weights, or with the networks and pixel scale of the run in `init_from`."""
    keras.utils.set_random_seed(settings.seed)
    networks: str | tuple[keras.Model, keras.Model] = settings.networks
    pixel_mean, pixel_stddev = data.pixel_statistics()
    if settings.init_from is not None:
        earlier = _earlier_model(RunDirectory(settings.init_from), settings, data)
        networks = earlier.encoder, earlier.decoder
        pixel_mean, pixel_stddev = earlier.pixel_mean, earlier.pixel_stddev
    return MODELS[settings.model](
        image_shape=data.image_shape,
        content_dims=settings.content_dims,
        transformation_dims=settings.transformation_dims,
        networks=networks,
        pixel_mean=pixel_mean,
        pixel_stddev=pixel_stddev,
        reconstruction_weight=settings.reconstruction_weight,
        content_kl_weight=settings.content_kl_weight,
        transformation_kl_weight=settings.transformation_kl_weight,
        seed=settings.seed,
    )


def _earlier_model(run: RunDirectory, settings: Settings, data: GroupedImages) -> GroupedVAE:
    conflicts = run.read_manifest().settings.conflicts(settings)
    for name in ("networks", "content_dims", "transformation_dims"):
        if name in conflicts:
            raise UserError(
                f"{run.path} has --{name}={conflicts[name]}: give that to start from it."
            )
    model, _ = run.load_model()
    check_fits(model, data, run)
    return model


def check_fits(model: GroupedVAE, data: GroupedImages, run: RunDirectory) -> None:
    if model.image_shape != data.image_shape:
        raise UserError(
            f"{run.path} takes images of shape {model.image_shape}, and this data has "
            f"{data.image_shape}: choose a run and a --dataset that agree."
        )

"""The model with which a run starts."""

import json
from collections.abc import Sequence
from typing import Any

import keras

from gvae_tf.config import Run
from gvae_tf.config.settings import OWN
from gvae_tf.data import GroupedImages
from gvae_tf.errors import SettingError, UserError
from gvae_tf.models import MODELS, GroupModel
from gvae_tf.models.group_model import classes_in
from gvae_tf.networks.scaling import own_scale
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.stages import parts_of


def new_model(
    settings: Run, data: GroupedImages, run: RunDirectory, own_networks: Sequence[Any] = ()
) -> GroupModel:
    """With random weights, or those of the run in `init_from`. `own_networks` are the encoder and
    the decoder where `settings` call them the user's own, and `run` knows the user's classes."""
    keras.utils.set_random_seed(settings.training.seed)
    kind = run.class_of(settings)
    names = [settings.encoder, settings.decoder][: 1 + bool(kind.DECODES_FROM)]
    networks = [name or settings.networks for name in names]
    for place, own in enumerate(own_networks):
        networks[place] = own

    def made(mean: Any, stddev: Any, *given: Any) -> GroupModel:
        chosen = [*given, *networks[len(given) :]]
        if OWN in chosen:
            raise SettingError("Networks of your own are given in Python: call fit(networks=...).")
        options = settings.model_options.values()
        for network, own in zip(
            chosen, (settings.encoder_options, settings.decoder_options), strict=False
        ):
            options |= own.values() if isinstance(network, str) else {}
        scale = {"pixel_mean": mean, "pixel_stddev": stddev, "seed": settings.training.seed}
        return kind(data.image_shape, networks=tuple(chosen), **scale, **options)

    if settings.training.init_from is None:
        return _storable(made(*data.pixel_statistics()))
    source = run.with_path(settings.training.init_from)
    earlier, _ = source.load_model()
    check_fits(earlier, data, source)
    scale = earlier.pixel_mean.tolist(), earlier.pixel_stddev.tolist()
    if settings.training.init_part == "all":
        _check_alike(source, earlier, settings, kind, "encoder", "decoder")
        model = made(*scale, *earlier.networks)
        # For the weights outside those two networks.
        model.set_weights(earlier.get_weights())
        return model
    own = own_scale(earlier.encoder)
    if kind.CODES == earlier.CODES:
        _check_alike(source, earlier, settings, kind, "encoder")
        return _storable(made(*(data.pixel_statistics() if own else scale), earlier.encoder))
    model = _storable(made(*((own.mean.tolist(), own.stddev.tolist()) if own else scale)))
    _copy_first_code(earlier, model, source)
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


def _check_alike(
    source: RunDirectory, earlier: GroupModel, settings: Run, kind: type[GroupModel], *taken: str
) -> None:
    """So that the new run's flags describe the networks that it has `taken`."""
    if "decoder" in taken and kind.DECODES_FROM != earlier.DECODES_FROM:
        akin = [name for name, one in MODELS.items() if one.DECODES_FROM == earlier.DECODES_FROM]
        raise UserError(
            f"The networks of {source.path} fit --model={' or '.join(akin)}, not {settings.model}: "
            "give that, or --init_part=encoder."
        )
    theirs, ours = (_shaping(one, taken) for one in (source.read_settings(), settings))
    codes = earlier.dims if "decoder" in taken else earlier.CODES
    theirs |= {f"{code}_dims": earlier.dims[code] for code in codes}
    for name, value in theirs.items():
        if (ours | vars(settings.model_options)).get(name) != value:
            raise UserError(f"{source.path} has --{name}={value}: give that to start from it.")


def _shaping(settings: Run, networks: Sequence[str]) -> dict[str, Any]:
    shaping = {name: getattr(settings, name) or settings.networks for name in networks}
    for name in networks:
        shaping |= vars(getattr(settings, f"{name}_options"))
    if "decoder" in networks:
        shaping["decoder_size"] = getattr(settings.model_options, "decoder_size", None)
    return shaping


def _copy_first_code(earlier: GroupModel, model: GroupModel, source: RunDirectory) -> None:
    """Between encoders of different codes, such as those of contrastive and contrastive_gvae."""
    theirs, ours = (parts_of(one).get(f"{one.CODES[0]}_encoder", []) for one in (earlier, model))
    if not ours or [weight.shape for weight in ours] != [weight.shape for weight in theirs]:
        raise UserError(
            f"The encoder of {source.path} has other layers than this model's: give the same "
            "--encoder and sizes, or a --model with the same codes."
        )
    for weight, value in zip(ours, theirs, strict=True):
        weight.assign(value)


def _storable(model: GroupModel) -> GroupModel:
    """Refuses at once a model that could not be loaded again."""
    try:
        model.from_config(json.loads(json.dumps(model.get_config())), classes_in([model]))
    except (ValueError, TypeError, NotImplementedError) as error:
        raise UserError(
            "These networks cannot be stored without their code: use no Lambda layer, and give "
            "each class of your own a get_config."
        ) from error
    return model

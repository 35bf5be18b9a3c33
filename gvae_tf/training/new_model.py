"""The model with which a run starts."""

from collections.abc import Sequence
from typing import Any

import keras

from gvae_tf.config import Run
from gvae_tf.config.networks import ConvEncoder
from gvae_tf.config.settings import OWN
from gvae_tf.data import GroupedImages
from gvae_tf.errors import SettingError, UserError
from gvae_tf.models import MODELS, GroupModel
from gvae_tf.networks.inventory import assign, named_variables
from gvae_tf.networks.pretrained import load_trunk
from gvae_tf.networks.scaling import PixelFormat, own_scale
from gvae_tf.networks.trunk_encoder import TrunkEncoder
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.stages import parts_of
from gvae_tf.training.trunk.sizes import grid_of
from gvae_tf.training.trunk.untuned import load_untuned


def new_model(
    settings: Run, data: GroupedImages, run: RunDirectory, own_networks: Sequence[Any] = ()
) -> GroupModel:
    """With random weights, or those of the run in `init_from`. `own_networks` are the encoder and
    the decoder where `settings` call them the user's own, and `run` knows the user's classes."""
    keras.utils.set_random_seed(settings.training.seed)
    kind = run.class_of(settings)
    names = [name or settings.networks for name in (settings.encoder, settings.decoder)]
    networks = own_networks or names[: 1 + bool(kind.DECODES_FROM)]

    def made(scale: Sequence[Any], *taken: keras.Model) -> GroupModel:
        if settings.pretrained.is_used and not taken:
            taken = (_trunk_encoder(settings, PixelFormat(data.image_shape, *scale), kind, run),)
        chosen, options = (*taken, *networks[len(taken) :]), settings.model_options.values()
        if OWN in chosen:
            raise SettingError("Networks of your own are given in Python: call fit(networks=...).")
        records = settings.encoder_options, settings.decoder_options
        for network, own in zip(chosen, records, strict=False):
            options |= own.values() if isinstance(network, str) else {}
        options.update(pixel_mean=scale[0], pixel_stddev=scale[1], seed=settings.training.seed)
        model = kind(data.image_shape, networks=chosen, **options)
        try:
            # A copy leaves the user's own networks as they are, and proves that the run will load.
            return model.copy() if own_networks else model
        except (ValueError, TypeError, NotImplementedError) as error:
            raise UserError(
                "These networks cannot be stored without their code: use no Lambda layer, and "
                "give each class of your own a get_config."
            ) from error

    if settings.training.init_from is None:
        return made(data.pixel_statistics())
    source = run.with_path(settings.training.init_from)
    earlier, _ = source.load_model(whole=True)
    check_fits(earlier, data, source)
    _check_alike(source, earlier, settings, kind)
    scale = earlier.pixel_mean, earlier.pixel_stddev
    own = None if settings.pretrained.is_used else own_scale(earlier.encoder)
    if settings.training.init_part == "all":
        model = made(scale, *earlier.networks)
        # For the weights outside those two networks.
        assign(model, named_variables(earlier, "weights"), "")
    elif len(kind.CODES) == len(earlier.CODES):
        model = made(data.pixel_statistics() if own else scale, earlier.encoder)
    else:
        model = made((own.mean, own.stddev) if own else scale)
        _copy_first_code(earlier, model, source)
    return model


def _trunk_encoder(
    settings: Run, pixels: PixelFormat, kind: type[GroupModel], run: RunDirectory
) -> TrunkEncoder:
    chosen, source = settings.pretrained, settings.training.init_from
    assert chosen.trunk_size and chosen.frozen_blocks is not None
    if source:
        trunk = load_untuned(run.with_path(source).untuned_trunk)
    else:
        trunk = load_trunk(
            chosen.trunk, grid_of(pixels.shape, chosen.trunk_size), chosen.frozen_blocks
        )
    dims = [getattr(settings.model_options, f"{code}_dims") for code in kind.CODES]
    return TrunkEncoder.around(trunk, pixels, dims, ConvEncoder.of(settings.values()))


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
    source: RunDirectory, earlier: GroupModel, settings: Run, kind: type[GroupModel]
) -> None:
    """So that the new run's flags describe the networks that it takes."""
    whole = settings.training.init_part == "all"
    if whole and kind.DECODES_FROM != earlier.DECODES_FROM:
        akin = [name for name, one in MODELS.items() if one.DECODES_FROM == earlier.DECODES_FROM]
        raise UserError(
            f"The networks of {source.path} fit --model={' or '.join(akin)}, not {settings.model}: "
            "give that, or --init_part=encoder."
        )

    def shaping(run: Run, codes: Sequence[str]) -> dict[str, Any]:
        flags = {"encoder": run.encoder or run.networks, **vars(run.encoder_options)}
        flags |= {name: getattr(run.pretrained, name) for name in ("trunk_size", "frozen_blocks")}
        if whole and kind.DECODES_FROM:
            flags |= {"decoder": run.decoder or run.networks, **vars(run.decoder_options)}
            flags["decoder_size"] = vars(run.model_options).get("decoder_size")
        return flags | {f"{code}_dims": vars(run.model_options)[f"{code}_dims"] for code in codes}

    theirs = shaping(source.read_settings(), [*earlier.dims] if whole else earlier.CODES)
    ours = shaping(settings, ["content", *kind.CODES] if whole else kind.CODES)
    for name, value in theirs.items():
        if ours.get(name, value) != value:
            raise UserError(f"{source.path} has --{name}={value}: give that to start from it.")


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

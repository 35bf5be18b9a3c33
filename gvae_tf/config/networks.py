"""The encoders and decoders, by the names that `--encoder` and `--decoder` take."""

from typing import ClassVar

from gvae_tf.config.kinds import SIDE, whole_number
from gvae_tf.config.settings import Part, Settings, setting

WIDTH = whole_number(1, 4096)


class EncoderSettings(Settings):
    # True for two branches of small operations, which are quicker on a core each.
    HAS_TWO_BRANCHES: ClassVar[bool] = False

    encoder_size: int | None = setting(
        None, SIDE, "The longer side to which the encoder scales a picture. Default: the data's."
    )


class FastEncoder(EncoderSettings):
    encoder_width: int = setting(32, WIDTH, "Channels of the first layer. Later ones have more.")


class ConvEncoder(FastEncoder):
    HAS_TWO_BRANCHES = True

    pose_width: int | None = setting(
        None,
        WIDTH,
        "Gives the transformation a convolutional network, with so many channels at first. A run "
        "with the unet decoder chooses it.",
    )


class FastDecoder(Settings):
    decoder_width: int | None = setting(
        128, WIDTH, "Channels of the decoder's coarsest grid. That of unet follows the budget."
    )


class ConvDecoder(FastDecoder):
    """Open, so that a run can tell a width that was given. Each network has its own default."""

    decoder_width: int | None = None


# The decoder that sees the content picture.
UNET = "unet"
ENCODERS = {
    "fast": Part("networks.fast:encoder", FastEncoder),
    "paper": Part("networks.paper:encoder", EncoderSettings),
    "conv": Part("networks.conv:encoder", ConvEncoder),
}
DECODERS = {
    "fast": Part("networks.patch_decoder:fast", FastDecoder),
    "paper": Part("networks.paper:decoder"),
    "conv": Part("networks.patch_decoder:quiet", ConvDecoder),
    UNET: Part("networks.unet:decoder", ConvDecoder),
}

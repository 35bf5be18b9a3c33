"""The data sets, by the names that `--dataset` takes, and their settings."""

from gvae_tf.config.kinds import (
    LARGEST_SIDE,
    NAME,
    SIDE,
    SMALLEST_SIDE,
    SWITCH,
    Kind,
    choice,
    existing_path,
    whole_number,
)
from gvae_tf.config.layout import Layout
from gvae_tf.config.settings import Part, Settings, setting

ANGLES = (0, 15, 30, 45, 60, 75)
DEFAULT_SIDE = 64
# Before a side: the pictures' usual shape, with the pixels of that square at most.
OWN_SHAPE = "auto"


def _image_size(text: str) -> str:
    if (text := text.lower()).startswith(OWN_SHAPE):
        return f"{OWN_SHAPE}{SIDE.parse(text.removeprefix(OWN_SHAPE))}"
    return "x".join(str(SIDE.parse(side)) for side in text.split("x", 1))


IMAGE_SIZE = Kind(
    _image_size,
    f"a side, WIDTHxHEIGHT or {OWN_SHAPE}SIDE, each from {SMALLEST_SIDE} to {LARGEST_SIDE}",
)


class DataSettings(Settings):
    # A run holds its data by the fingerprint, however that data is found.
    data_dir: str | None = setting(
        None,
        existing_path("a folder, an archive or a CSV file with the data"),
        "Your folder or CSV file; or a data set's files, which are else downloaded.",
        free=True,
    )
    eval_split: str = setting(
        "test", choice(("test", "validation")), "test, or validation for all tuning."
    )
    training_classes: int | None = setting(
        None, whole_number(2, 10**9), "Trains on only so many classes."
    )
    refit: bool = setting(False, SWITCH, "Trains on all classes, so that none is scored.")
    all_measures: bool = setting(
        False,
        SWITCH,
        "Also takes the slow measures, which else wait for launch.evaluate.",
        free=True,
    )


class Digits(Settings):
    left_out_angle: int = setting(30, choice(ANGLES), "The angle that training lacks.")


class Faces(Settings):
    white_percent: int = setting(50, whole_number(0, 100), "The share of White faces in training.")
    faces_per_sex: int = setting(3000, whole_number(1, 10**6), "Faces of each sex in training.")


class Pictures(Settings):
    image_size: str | None = setting(
        None,
        IMAGE_SIZE,
        f"A square's side; WIDTHxHEIGHT; or such as {OWN_SHAPE}128, for the pictures' usual shape "
        f"with that square's area. Default: {DEFAULT_SIDE}, or what the trunk needs.",
    )
    channels: int | None = setting(None, choice((1, 3)), "1 or 3. Default: 1 if all is grey.")


class Files(Pictures):
    frame_step: int | None = setting(
        None, whole_number(1, 10**6), "Of a video, takes every so many frames."
    )


class Folder(Layout, Files):
    pass


class Tfds(Pictures):
    tfds_name: str | None = setting(None, NAME, "A data set of its catalogue, such as omniglot.")
    group_feature: str | None = setting(None, NAME, "The feature that is equal within a group.")
    image_feature: str | None = setting(None, NAME, "The picture, where there are several.")


class Factorial(Settings):
    content_factors: str | None = setting(
        None,
        NAME,
        "The factors that a class shares, with commas. Default: shape,scale and any object_hue.",
    )


BUILT_IN = {
    "drawn_sprites": Part("data.built_in.drawn_sprites:DrawnSprites"),
    "lpc_sprites": Part("data.built_in.lpc_sprites:LpcSprites"),
    "kth": Part("data.built_in.kth:Kth"),
    "eth80": Part("data.built_in.eth80:Eth80"),
    "yaleb": Part("data.built_in.yaleb:YaleB"),
    "reed_sprites": Part("data.built_in.reed_sprites:ReedSprites"),
    "cars3d": Part("data.built_in.cars3d:Cars3d"),
    "chairs": Part("data.built_in.chairs:Chairs"),
    "norb": Part("data.built_in.norb:Norb"),
    "multipie": Part("data.built_in.multipie:MultiPie"),
    "rotated_mnist": Part("data.built_in.rotated_mnist:RotatedMnist", Digits),
    "utkface": Part("data.built_in.utkface:UtkFace", Faces),
}
OWN_DATA = {
    "folder": Part("data.own.from_files:from_files", Folder),
    "tfds": Part("data.own.from_tfds:from_tfds", Tfds),
}
# Public data that has no splits, and is opened as a user's own is.
FACTORIAL = {
    "dsprites": Part("data.own.factorial:dsprites", Factorial),
    "shapes3d": Part("data.own.factorial:shapes3d", Factorial),
}
DATASETS = BUILT_IN | FACTORIAL | OWN_DATA
# The data that `fit` is given as values, and that no flag can name.
ARRAYS = "arrays"

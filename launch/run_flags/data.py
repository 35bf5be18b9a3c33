"""Which data a run reads."""

from launch.flag_types import NAME, Define, Parser, choice, existing_path, whole_number

DATASETS = (
    "drawn_sprites",
    "lpc_sprites",
    "kth",
    "eth80",
    "yaleb",
    "reed_sprites",
    "chairs",
    "norb",
    "multipie",
    "rotated_mnist",
    "utkface",
    "folder",
    "tfds",
)
ANGLES = (0, 15, 30, 45, 60, 75)
EVAL_SPLITS = ("test", "validation")

DATA_DIR = existing_path("a folder, an archive or a CSV file with the data")
ANGLE = Parser(
    lambda text: int(text) if int(text) in ANGLES else None, f"one of {', '.join(map(str, ANGLES))}"
)
PERCENT = whole_number(0, 100)
TRAINING_CLASSES = whole_number(2, 10**9)
GROUP_DEPTH = whole_number(1, 32)
FRAME_STEP = whole_number(1, 10**6)
CHANNELS = Parser({"1": 1, "3": 3}.get, "1 or 3")
IMAGE_SIZE = Parser(
    lambda text: (
        text.lower()
        if text.lower().count("x") < 2
        and all(8 <= int(side) <= 256 for side in text.lower().split("x"))
        else None
    ),
    "a side or WIDTHxHEIGHT, each from 8 to 256",
)


def data_flags(flag: Define) -> None:
    flag(
        "dataset",
        choice(DATASETS),
        None,
        f"One of {', '.join(DATASETS)}; a preset such as --flagfile=sprites.flags sets it.",
        required=True,
    )
    flag(
        "data_dir",
        DATA_DIR,
        None,
        "Your folder or CSV file; or a data set's files, which are else downloaded.",
    )
    flag("eval_split", choice(EVAL_SPLITS), "test", "test, or validation for all tuning.")
    flag("training_classes", TRAINING_CLASSES, None, "Trains on only so many classes.")
    flag("left_out_angle", ANGLE, 30, "rotated_mnist: the angle that training lacks.")
    flag("white_percent", PERCENT, 50, "utkface: the share of White faces in training.")
    flag("faces_per_sex", whole_number(1, 10**6), 3000, "utkface: in training.")
    flag("image_size", IMAGE_SIZE, "64", "folder and tfds: a square's side, or WIDTHxHEIGHT.")
    flag("channels", CHANNELS, None, "folder and tfds: 1 or 3. Default: 1 if all is grey.")
    own_data_flags(flag)


def own_data_flags(flag: Define) -> None:
    flag("group_depth", GROUP_DEPTH, None, "folder: how deep the groups' folders lie.")
    flag("frame_step", FRAME_STEP, None, "folder: of a video, takes every so many frames.")
    flag("tfds_name", NAME, None, "tfds: a data set of its catalogue, such as omniglot.")
    flag("group_feature", NAME, None, "tfds: the feature that is equal within a group.")
    flag("image_feature", NAME, None, "tfds: the picture, where there are several.")

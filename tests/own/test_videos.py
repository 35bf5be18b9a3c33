from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import ImageOps

from gvae_tf.data.own.media import MediaReader
from tests.own import colours
from tests.own.files import fading, picture, video

CLEAN = picture(size=(96, 64))
NOISE = np.random.default_rng(0).integers(256, size=(30, 32, 32, 3), dtype=np.uint8)
BT601, BT709, BT2020, LIMITED, FULL = 5, 1, 9, 1, 2
CONTAINERS = [
    ("a.mkv", "mpeg4", {}),
    ("a.avi", "mpeg4", {}),
    ("a.webm", "libvpx", {}),
    ("a.wmv", "wmv2", {}),
    ("a.mp4", "libx264", {"movflags": "faststart"}),
    ("a.mov", "mjpeg", {"movflags": "frag_keyframe+empty_moov"}),
]


def write(path, frames, codec="libx264", options=None, times=None, sound=0, turn=(), **settings):
    """`times` are in 25ths of a second, and `sound` is in seconds."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 25, width=frames[0].width, height=frames[0].height)
        stream.bit_rate = 10**7
        for name, value in ({"pix_fmt": "yuvj420p"} if codec == "mjpeg" else settings).items():
            setattr(stream.codec_context, name, value)
        if turn:
            stream.set_display_rotation(*turn)
        if sound:
            audio = container.add_stream("libopus" if codec == "libvpx" else "mp2", 48000)
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 96000 * sound), np.int16))
            silence.sample_rate, silence.pts = 48000, 0
            container.mux([*audio.encode(silence), *audio.encode()])
        for frame, time in zip(frames, times or range(len(frames)), strict=True):
            frame.pts, frame.time_base = time, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec", "keys"),
    [
        ("a.mp4", "libx264", 7),
        ("a.mp4", "libx264", 300),
        ("a.mkv", "mpeg4", 40),
        ("a.avi", "mpeg4", 12),
        ("a.mts", "libx264", 12),
    ],
)
def test_frames_from_all_over_a_long_video_are_those_of_their_numbers(
    name, codec, keys, tmp_path, monkeypatch
):
    monkeypatch.setattr("gvae_tf.data.video.LONG_VIDEO", 100)
    ramp = np.arange(200, dtype=np.uint8).repeat(32 * 32 * 3).reshape(-1, 32, 32, 3)
    times = [time + time // 3 for time in range(200)] if name != "a.avi" else None
    path = write(tmp_path / name, framed(ramp), codec, times=times, gop_size=keys)
    every = [pixels for _, _, pixels in MediaReader([str(path)], (32, 32))]
    some = {number: pixels for _, number, pixels in MediaReader([str(path)], (32, 32), enough=5)}
    assert [number // 40 for number in some] == [0, 1, 2, 3, 4]
    np.testing.assert_equal(some, {number: every[number] for number in some})


def framed(images):
    return [av.VideoFrame.from_ndarray(np.asarray(image), "rgb24") for image in images]


def read(path, size=(32, 32)):
    reader = MediaReader([str(path)], size)
    return np.float32([frame for _, _, frame in reader]), bool(reader.unreadable)


def test_frames_are_numbered_and_a_playlist_is_no_video(tmp_path):
    path = video(tmp_path / "a.avi", fading(7))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.avi\n")
    reader = MediaReader([str(path), str(tmp_path / "list.mp4")], (16, 32), frame_step=3)
    numbers, shades = zip(*((number, frame.mean()) for _, number, frame in reader), strict=True)
    assert numbers == (0, 3, 6)
    np.testing.assert_allclose(shades, [0, 30, 60], atol=3)
    assert reader.unreadable == [str(tmp_path / "list.mp4")]


@pytest.mark.parametrize(("name", "codec", "options"), CONTAINERS)
def test_a_video_that_ends_early_is_named(tmp_path, capfd, name, codec, options):
    path = write(tmp_path / name, framed(NOISE), codec, options)
    whole = path.read_bytes()
    files = [whole[: len(whole) * share // 100] for share in (50, 70, 95)]
    if not name.endswith(".mov"):
        files.append(files[0].ljust(len(whole), b"\0"))
    capfd.readouterr()
    for file in files:
        path.write_bytes(file)
        frames, is_named = read(path)
        assert is_named and len(frames) > 0
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        *CONTAINERS,
        ("a.mkv", "mpeg4", {"live": "1"}),
        ("a.avi", "libx264", {}),
        ("a.mts", "libx264", {}),
        ("a.mpg", "mpeg2video", {}),
    ],
)
def test_a_sound_video_is_not(tmp_path, name, codec, options):
    uneven = [0, 1, 2, 9, 10, 40]
    for sound in (0, 3):
        path = write(tmp_path / name, framed(NOISE[:6]), codec, options, uneven, sound)
        frames, is_named = read(path)
        assert (len(frames), is_named) == (6, False)


def test_an_edit_list_and_a_phones_trailer_are_no_damage(tmp_path):
    path = write(tmp_path / "a.mp4", framed(NOISE), times=range(-10, 20))
    path.write_bytes(path.read_bytes() + b"\x7f\0\0\0SEFT")
    frames, is_named = read(path)
    assert (len(frames), is_named) == (20, False)


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_a_video_is_turned_and_mirrored(tmp_path, degrees, is_mirrored):
    # A player turns anticlockwise, and then mirrors.
    stored = (ImageOps.mirror(CLEAN) if is_mirrored else CLEAN).rotate(-degrees, expand=True)
    path = write(tmp_path / "a.mp4", framed([stored]), "mpeg4", turn=(degrees, is_mirrored))
    assert np.abs(read(path, (64, 96))[0] - CLEAN).mean() < 6


def test_narrow_pixels_are_stretched_before_the_turn(tmp_path):
    stored = CLEAN.rotate(-90, expand=True).resize((32, 96))
    path = write(tmp_path / "a.mp4", framed([stored]), turn=(90,), sample_aspect_ratio=Fraction(2))
    assert np.abs(read(path, (64, 96))[0] - CLEAN).mean() < 6


def flat(path, signal, weights, is_full=False, **tags):
    """One frame of 10 bits, from R'G'B' of 0 to 1 and the luma's `weights` of red and blue."""
    red, blue = weights
    luma = np.dot(signal, [red, 1 - red - blue, blue])
    chroma = np.array([(signal[2] - luma) / (2 - 2 * blue), (signal[0] - luma) / (2 - 2 * red)])
    levels = (
        [1023 * luma, *(512 + 1023 * chroma)]
        if is_full
        else [64 + 876 * luma, *(512 + 896 * chroma)]
    )
    frame = av.VideoFrame(32, 32, "yuv444p10le")
    for plane, level in zip(frame.planes, levels, strict=True):
        plane.update(np.full(plane.buffer_size // 2, round(level), "<u2").tobytes())
    tags |= {"pix_fmt": frame.format.name, "color_range": FULL if is_full else LIMITED}
    return read(write(path, [frame], "ffv1", **tags))[0][0, 16, 16]


@pytest.mark.parametrize("is_full", [False, True])
def test_the_matrix_and_the_range_are_heeded(tmp_path, is_full):
    colour = np.array([200, 60, 30])
    for matrix, weights in ((BT601, (0.299, 0.114)), (BT709, (0.2126, 0.0722))):
        shown = flat(tmp_path / "a.mkv", colour / 255, weights, is_full, colorspace=matrix)
        np.testing.assert_allclose(shown, colour, atol=2)


def test_hdr_is_shown_in_srgb(tmp_path):
    def shown(signal, transfer):
        tags = {"colorspace": BT2020, "color_primaries": BT2020, "color_trc": transfer}
        return flat(tmp_path / "a.mkv", np.broadcast_to(signal, 3), (0.2627, 0.0593), **tags)

    # By ITU-R BT.2408 a grey card is 38 % and 26 cd/m², and white 58 % or 75 % and 203 cd/m².
    pq, hlg = 16, 18
    for transfer, white, peak in ((pq, 0.58, 0.752), (hlg, 0.75, 1)):
        np.testing.assert_allclose(
            shown(0.38, transfer), colours.pixels(np.array(26 / 203)), atol=2
        )
        assert 220 < shown(white, transfer)[0] < shown(white + 0.05, transfer)[0] < 254
        np.testing.assert_allclose(shown(peak, transfer), 255, atol=1)
    colour = np.array([160, 70, 50])
    power = (203 / 10_000 * colours.TO_BT2020 @ colours.light(colour)) ** 0.1593
    signal = ((0.8359 + 18.8516 * power) / (1 + 18.6875 * power)) ** 78.8438
    np.testing.assert_allclose(shown(signal, pq), colour, atol=3)

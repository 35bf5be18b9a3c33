"""ICC profiles, made up, and the colours that they mean by the published matrices."""

import struct

import numpy as np

# The primaries in XYZ under D50, and the matrix from sRGB's light to the space's.
SRGB = [(0.43607, 0.22249, 0.01392), (0.38515, 0.71687, 0.09708), (0.14307, 0.06061, 0.7141)]
P3 = [(0.51512, 0.2412, -0.00105), (0.29198, 0.69225, 0.04189), (0.1571, 0.06657, 0.78407)]
ADOBE = [(0.60974, 0.31111, 0.01947), (0.20528, 0.62567, 0.06087), (0.14919, 0.06322, 0.74457)]
TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
TO_ADOBE = np.array([[0.7151, 0.2849, 0], [0, 1, 0], [0, 0.0412, 0.9588]])
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])


def light(pixels):
    signal = np.asarray(pixels) / 255
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def pixels(light):
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.round(255 * signal).astype(np.uint8)


def in_p3(image):
    return pixels(light(image) @ TO_P3.T)


def fixed(*numbers):
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def formula(kind, *parameters):
    return b"para\0\0\0\0" + struct.pack(">HH", kind, 0) + fixed(*parameters)


def points(*values):
    return b"curv\0\0\0\0" + struct.pack(f">I{len(values)}H", len(values), *values)


SRGB_FORMULA = formula(3, 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
SRGB_TABLE = points(*np.round(65535 * light(np.linspace(0, 255, 1024))).astype(int))
GAMMA_2_2 = points(563)


def profile(primaries=None, curve=SRGB_FORMULA, **other_tags):
    """Of grey, without `primaries`."""
    if primaries is None:
        return assembled(b"mntrGRAYXYZ ", {"kTRC": curve})
    tags = {f"{name}TRC": curve for name in "rgb"} | other_tags
    for name, primary in zip("rgb", primaries, strict=True):
        tags[f"{name}XYZ"] = b"XYZ \0\0\0\0" + fixed(*primary)
    return assembled(b"mntrRGB XYZ ", tags)


def grey_inks():
    """A press whose lightness falls evenly with the black ink, and whose other inks are clear."""
    ramp, corners = bytes(range(256)), bytes([255, 128, 128, 0, 128, 128]) * 8
    table = b"mft1\0\0\0\0\4\3\2\0" + fixed(*np.eye(3).flat) + ramp * 4 + corners + ramp * 3
    return assembled(b"prtrCMYKLab ", {"A2B0": table})


def assembled(kind, tags):
    table, data, start = b"", b"", 132 + 12 * len(tags)
    for name, body in tags.items():
        table += name.encode() + struct.pack(">II", start + len(data), len(body))
        data += body + bytes(-len(body) % 4)
    header = struct.pack(">I4xI12s12x4s28x", start + len(data), 0x02100000, kind, b"acsp")
    header += fixed(0.9642, 1, 0.8249)
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + data

"""Runs a SavedModel through TensorFlow's C API, which calls the C++ loader that Serving uses.

python -I -S c_loader.py LIBRARY MODEL JOBS: with no site-packages, so neither gvae_tf nor Python's
TensorFlow can take part. JOBS is a pickled list of (feeds, fetches), and gets the answers. A tensor
is (dtype, shape, data), where data is raw bytes or, for strings, a list of them.
"""

import ctypes
import math
import pickle
import sys
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

STRING, STRING_BYTES = 7, 24


class Port(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


def pointer(name, *arguments):
    return c_void_p(call(name, *arguments, gives=c_void_p))


def call(name, *arguments, gives=None):
    function = library[f"TF_{name}"]
    function.restype = gives
    return function(*arguments)


def checked(name, *arguments):
    status = pointer("NewStatus")
    result = pointer(name, *arguments, status)
    if call("GetCode", status, gives=c_int):
        sys.exit(call("Message", status, gives=c_char_p).decode())
    return result


def ports(graph, names):
    found = [
        Port(pointer("GraphOperationByName", graph, operation.encode()), int(index))
        for operation, index in (name.split(":") for name in names)
    ]
    return (Port * len(found))(*found)


def strings_in(tensor, count):
    start = pointer("TensorData", tensor).value
    return [c_void_p(start + STRING_BYTES * index) for index in range(count)]


def to_tensor(dtype, shape, data):
    size = len(data) * (STRING_BYTES if dtype == STRING else 1)
    dims = (c_int64 * len(shape))(*shape)
    tensor = pointer("AllocateTensor", dtype, dims, len(shape), c_size_t(size))
    if dtype != STRING:
        ctypes.memmove(pointer("TensorData", tensor), data, size)
        return tensor
    for string, text in zip(strings_in(tensor, len(data)), data, strict=True):
        call("StringInit", string)
        call("StringCopy", string, text, c_size_t(len(text)))
    return tensor


def from_tensor(tensor):
    dtype, rank = (call(name, tensor, gives=c_int) for name in ("TensorType", "NumDims"))
    shape = [call("Dim", tensor, axis, gives=c_int64) for axis in range(rank)]

    def read(source, start, size):
        return ctypes.string_at(pointer(start, source), call(size, source, gives=c_size_t))

    if dtype != STRING:
        return dtype, shape, read(tensor, "TensorData", "TensorByteSize")
    strings = strings_in(tensor, math.prod(shape))
    return dtype, shape, [read(one, "StringGetDataPointer", "StringGetSize") for one in strings]


def run(session, graph, feeds, fetches):
    values = (c_void_p * len(feeds))(*(to_tensor(*tensor) for tensor in feeds.values()))
    results = (c_void_p * len(fetches))()
    given, asked = (ports(graph, feeds), values, len(feeds)), (ports(graph, fetches), results)
    checked("SessionRun", session, None, *given, *asked, len(fetches), None, 0, None)
    return [from_tensor(c_void_p(result)) for result in results]


def main(model, jobs):
    graph, options, tags = (
        pointer("NewGraph"),
        pointer("NewSessionOptions"),
        (c_char_p * 1)(b"serve"),
    )
    session = checked("LoadSessionFromSavedModel", options, None, model, tags, 1, graph, None)
    answers = [run(session, graph, *job) for job in pickle.loads(jobs.read_bytes())]
    jobs.write_bytes(pickle.dumps(answers))
    print(call("Version", gives=c_char_p).decode())


if __name__ == "__main__":
    library = ctypes.CDLL(sys.argv[1])
    main(sys.argv[2].encode(), Path(sys.argv[3]))

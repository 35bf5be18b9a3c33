"""An array of a .npz file, read by rows, so that it need not lie in memory beside its index."""

import io
import struct
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.stored_images import consecutive_runs

# A member's header in a ZIP file, which ends with the lengths of the two fields that follow it.
MEMBER_HEADER = struct.Struct("<26xHH")


class RowsOnDisk:
    """It serves while `file` is open, even if another has taken its name."""

    def __init__(self, file: io.BufferedReader, name: str) -> None:
        with zipfile.ZipFile(file) as archive:
            member = archive.getinfo(f"{name}.npy")
            if archive.testzip():
                raise zipfile.BadZipFile
        file.seek(member.header_offset)
        file.seek(sum(MEMBER_HEADER.unpack(file.read(MEMBER_HEADER.size))), 1)
        np.lib.format.read_magic(file)
        self.shape, _, self._dtype = np.lib.format.read_array_header_1_0(file)
        self._file, self._start = file, file.tell()

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        rows = (
            np.arange(len(self))[rows] if isinstance(rows, slice) else np.asarray(rows) % len(self)
        )
        found = np.empty((len(rows), *self.shape[1:]), self._dtype)
        # The pages of a mapping would count as memory too.
        for start, end in consecutive_runs(rows):
            self._file.seek(self._start + int(rows[start]) * found.strides[0])
            self._file.readinto(found[start:end].data)
        return found

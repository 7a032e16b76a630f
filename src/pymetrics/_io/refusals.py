"""Files that cannot be read, each with a remedy: other formats, and files joined end to end."""

from __future__ import annotations

import os
import re

import pyarrow as pa

from pymetrics._io.stores.input_file import InputFile

_PIECE_BYTES = 1 << 20
_SPREADSHEET = "a spreadsheet of another kind, or one with a password; save it as .xlsx or CSV"
_PICKLE = (
    "a pickle, which can run any code as it loads; if you trust it, load it in Python and pass "
    "the table to pymetrics.evaluate, or save that as Parquet"
)
_BY_SUFFIX = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"], _SPREADSHEET),
    **dict.fromkeys([".pkl", ".pickle", ".joblib", ".pt", ".pth"], _PICKLE),
    **dict.fromkeys(
        [".json", ".jsonl", ".ndjson"], "not valid JSON; remove what stands before its first { or ["
    ),
}
_BY_START = {
    rb"\xd0\xcf\x11\xe0": _SPREADSHEET,
    rb"\x80[\x02-\x05]": _PICKLE,
    rb"\xfd7zXZ": "compressed with xz; unpack it, or use gzip, bzip2, zstd or lz4",
    rb"\x89PYMETR": "a saved state, for `pymetrics merge` or pymetrics.load",
}


def refuse_by_name(name: str) -> None:
    """For a file that could not be read. Many programs write plain text under the name `.xls`."""
    if kind := _BY_SUFFIX.get(os.path.splitext(name)[1].lower()):
        raise ValueError(f"{name}: this is {kind}")


def refuse_by_content(name: str, start: bytes) -> None:
    for signature, kind in _BY_START.items():
        if re.match(signature, start):
            refuse_by_name(name)
            raise ValueError(f"{name}: this is {kind}")


def refuse_joined_files(
    file: InputFile, raw: pa.NativeFile, data_end: int, footer_bytes: int, magic: bytes
) -> None:
    """The last footer would describe the first file's data, and the rest would go unread."""
    seam = magic * 2
    end = raw.size() - footer_bytes
    for start in range(data_end, end, _PIECE_BYTES):
        if seam in raw.read_at(min(_PIECE_BYTES + len(seam), end - start), start):
            raise joined_error(file)


def joined_error(file: InputFile) -> ValueError:
    return ValueError(f"{file.name}: this is several files joined into one; give them apart")

"""The command leaves pandas unimported, so nothing that it reads may depend on pandas."""

import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pymetrics._io.arrays import python_values
from pymetrics._io.values import as_text

TICKS = [0, 1, -1, 1000, 86_400 * 10**9 + 1234, -(10**15) + 7, 1_700_000_000 * 10**9, None]


@pytest.mark.parametrize(
    "kind", [pa.timestamp("ns"), pa.timestamp("ns", "Asia/Tokyo"), pa.duration("ns")], ids=str
)
def test_nanoseconds_are_spelled_as_pandas_does(kind):
    column = pa.array(TICKS, kind)
    assert list(map(as_text, python_values(column))) == list(map(as_text, column.to_pandas()))


def test_the_command_slices_by_nanoseconds_without_importing_pandas(tmp_path):
    times = pa.array([1, 1, 2, 2], pa.timestamp("ns"))
    pq.write_table(pa.table({"y": [0, 1] * 2, "p": [0.2, 0.7] * 2, "t": times}), tmp_path / "a")
    program = "import sys, pymetrics.__main__ as m; sys.exit(m.main() or 'pandas' in sys.modules)"
    options = [
        "evaluate",
        "a",
        "--label",
        "y",
        "--score",
        "p",
        "--by",
        "t",
        "--unit",
        "t",
        "--format",
        "csv",
    ]
    printed = subprocess.check_output([sys.executable, "-c", program, *options], cwd=tmp_path)
    assert b"1970-01-01 00:00:00.000000002" in printed

"""Targets for atheris, which .ci/fuzz runs: guided_fuzz.py TARGET CORPUS [libFuzzer's options]."""

import json
import struct
import sys
import tempfile
import warnings
import zlib
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["pymetrics"]):
    from test_fuzz import assert_sound, innermost, mutate_header

    import pymetrics as pm
    from pymetrics._counters.saved.format import MAGIC
    from pymetrics._jobs.api import evaluate  # noqa: F401, to have it instrumented

TESTS = Path(__file__).parents[1]


def saved_states(version):
    """An input is a header, a line break and the arrays. The length and checksum are made right."""

    def seeds():
        for path in (TESTS / "saved" / str(version)).glob("*.pym"):
            data = path.read_bytes()
            end = 16 + struct.unpack_from("<I", data, 12)[0]
            yield data[16:end] + b"\n" + data[end:-4]

    def mutate(data, most, seed):
        header, _, arrays = data.partition(b"\n")
        if seed % 3 == 0:
            with suppress(ValueError, TypeError, LookupError):
                mutate_header(np.random.default_rng(seed), parsed := json.loads(header))
                return json.dumps(parsed, separators=(",", ":")).encode() + b"\n" + arrays
        if seed % 3 == 1 and arrays:
            return header + b"\n" + atheris.Mutate(arrays, len(arrays)).ljust(len(arrays), b"\0")
        return atheris.Mutate(data, most)

    def run(data):
        header, _, arrays = data.partition(b"\n")
        body = MAGIC + struct.pack("<II", version, len(header)) + header + arrays
        try:
            state = pm.from_bytes(body + struct.pack("<I", zlib.crc32(body)))
        except ValueError:
            return
        assert pm.from_bytes(state.to_bytes()).to_bytes() == state.to_bytes()
        if isinstance(state, pm.Report):
            state.table()
        elif state.rows < 2**61:
            for counts in innermost((state + state).counts()):
                assert_sound(counts)

    return seeds(), run, mutate


def text_files():
    """An input's first byte picks the options. A refusal must name the file."""
    path = Path(tempfile.mkdtemp(), "rows.txt")
    options = [
        {"scores": "p"},
        {"scores": "p", "weight": "w", "by": "k"},
        {"scores": "p", "columns": ["y", "p", "w", "k"]},
        {"predicted": "k", "by": "w"},
    ]

    def seeds():
        rows = 'y,p,w,k\n1,0.75,2,a\n0,0.25,1,"b c"\n0,1e-3,3,a\n'
        for choice in range(len(options)):
            tops = {",": "\ufeff", ";": "sep=;\r\n", "\t": "A title\n\n", "|": "", "  ": "# "}
            for separator, top in tops.items():
                yield bytes([choice]) + (top + rows.replace(",", separator)).encode()

    def run(data):
        path.write_bytes(data[1:])
        try:
            chosen = options[sum(data[:1]) % len(options)]
            report = pm.evaluate(path, label="y", curves=False, **chosen)
        except (ValueError, TypeError) as error:
            assert "rows.txt" in str(error) or "--" in str(error) or "'k'" in str(error), error
        else:
            assert report.rows <= len(data.splitlines())

    return seeds(), run, None


target, corpus = sys.argv.pop(1), Path(sys.argv[1])
seeds, run, mutate = text_files() if target == "text" else saved_states(int(target[-1]))
for number, seed in enumerate(seeds):
    (corpus / f"seed-{number}").write_bytes(seed)
warnings.simplefilter("ignore", pm.MetricsWarning)
pm.set_num_threads(1)
atheris.Setup(sys.argv, run, **{"custom_mutator": mutate} if mutate else {})
atheris.Fuzz()

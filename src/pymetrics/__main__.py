"""The `pymetrics` command's entry point: exit codes, and errors as one line."""

from __future__ import annotations

import gc
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from pymetrics._cli.arguments import parse
from pymetrics._cli.streams import say
from pymetrics._runtime.extras import require


class _WithoutPandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _import_quickly() -> None:
    gc.disable()  # modules are no garbage, and are not worth a look later or at the exit either
    import pyarrow as pa

    # pyarrow looks for pandas once, and importing it would take longer than a small job.
    sys.meta_path.insert(0, hider := _WithoutPandas())
    pa.array([])
    sys.meta_path.remove(hider)
    import_module("pymetrics._cli.commands")
    gc.freeze()
    gc.enable()


def _ways_to_save_memory(options: Namespace) -> str:
    in_parts = "evaluate each part with --save, and merge the states"
    if getattr(options, "query", None):
        return f"a ranking holds all its rows, so split the files by query, {in_parts}"
    if getattr(options, "pairs", False):
        return f"pairing holds something of every row, so split all files alike, {in_parts}"
    return "use fewer slices, a lower --max-points, or --no-curves"


def main(argv: Sequence[str] | None = None) -> int:
    options = parse(sys.argv[1:] if argv is None else argv)
    # pyarrow prints a traceback for a malformed row that is not UTF-8, then fails as it should.
    unraisable = sys.unraisablehook
    sys.unraisablehook = lambda e: None if e.exc_type is UnicodeDecodeError else unraisable(e)
    try:
        require("pyarrow", "files")
        require("rich", "files")
        if argv is None:  # the process is the command's own
            _import_quickly()
        from pymetrics._cli.commands import run

        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: say(f"warning: {message}")
            return run(options)
    except KeyboardInterrupt:
        say("interrupted")
        return 130
    except BrokenPipeError:
        return 141  # the reader, such as `head`, has what it wanted
    except MemoryError:
        say(f"error: out of memory; {_ways_to_save_memory(options)}")
        return 1
    except (ValueError, TypeError, OSError, ModuleNotFoundError) as error:
        if isinstance(error, OSError) and error.filename:
            say(f"error: {error.filename}: {error.strerror}")
        else:
            say(f"error: {error}")
        return 1
    finally:
        sys.unraisablehook = unraisable


if __name__ == "__main__":
    sys.exit(main())

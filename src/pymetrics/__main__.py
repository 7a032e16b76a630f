"""The `pymetrics` command's entry point: exit codes, and errors as one line."""

from __future__ import annotations

import io
import os
import sys
import warnings
from collections.abc import Sequence

from pymetrics._jobs.cli.arguments import parse
from pymetrics._jobs.output.escaping import printable
from pymetrics._runtime.extras import require


def main(argv: Sequence[str] | None = None) -> int:
    options = parse(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # pyarrow prints a traceback for a malformed row that is not UTF-8, then fails as it should.
    unraisable = sys.unraisablehook
    sys.unraisablehook = lambda e: None if e.exc_type is UnicodeDecodeError else unraisable(e)
    try:
        require("pyarrow", "files")
        require("rich", "files")
        from pymetrics._jobs.cli.commands import run

        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _say(f"warning: {message}")
            run(options)
    except KeyboardInterrupt:
        _say("interrupted")
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted. Python must not flush to it on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except MemoryError:
        _say("error: out of memory; use fewer slices, a lower --max-points, or --no-curves")
        return 1
    except (ValueError, TypeError, OSError, ModuleNotFoundError) as error:
        if isinstance(error, OSError) and error.filename:
            _say(f"error: {error.filename}: {error.strerror}")
        else:
            _say(f"error: {error}")
        return 1
    finally:
        sys.unraisablehook = unraisable
    return 0


def _say(message: str) -> None:
    print(f"pymetrics: {printable(message)}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())

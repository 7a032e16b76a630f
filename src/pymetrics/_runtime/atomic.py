"""Writing a file so that readers see the old content or the new, and nobody's data is lost."""

from __future__ import annotations

import os
import signal
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

Path = str | os.PathLike[str]


class ForeignFileError(FileExistsError, ValueError):
    """Both a file that is in the way and a path that should not have been given."""


def refuse_replacing(path: Path, is_ours: Callable[[BinaryIO], bool], ours: str) -> None:
    """Raise if `path` is a file that holds anything but what `ours` describes."""
    if os.path.isfile(path) and os.path.getsize(path):
        with open(path, "rb") as file:
            if not is_ours(file):
                raise ForeignFileError(
                    f"{os.fspath(path)}: this file exists and is not {ours}; name another, or "
                    "replace it with force=True (--force)"
                )


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` if the block ends without an error."""
    target = os.path.realpath(path)  # a link keeps pointing at the file
    with draft_beside(target) as draft:
        try:
            if os.path.exists(path) and not os.path.isfile(path):
                # A pipe or device must be written to, not replaced; a folder fails here by name.
                with open(path, "wb") as stream:
                    yield stream
                return
            with open(draft, "xb") as file:
                with suppress(FileNotFoundError):
                    os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)
        except OSError as error:
            if error.errno and error.filename in (draft, None):  # a full disk names no file
                error.filename = os.fspath(path)
            raise


@contextmanager
def draft_beside(target: str) -> Iterator[str]:
    """A path in the target's folder, at which nothing stays, even if the process is told to end."""
    draft = os.path.join(os.path.dirname(target), f".pymetrics-{os.urandom(8).hex()}.tmp")

    def remove() -> None:
        with suppress(OSError):
            os.unlink(draft)

    def remove_and_end(number: int, _: object) -> None:
        remove()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    # Only the main thread may handle signals, and a handler of the host's is left to do its work.
    fatal = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        and threading.current_thread() is threading.main_thread()
        and signal.getsignal(number) == signal.SIG_DFL
    ]
    try:
        for number in fatal:
            signal.signal(number, remove_and_end)
        yield draft
    finally:
        remove()
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)

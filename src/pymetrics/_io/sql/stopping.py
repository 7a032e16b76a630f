"""Signals during a query. Python runs no handler while its main thread waits for DuckDB."""

from __future__ import annotations

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_RETRY_SECONDS = 0.05


@contextmanager
def stoppable(interrupt: Callable[[], None]) -> Iterator[None]:
    """A signal calls `interrupt`, and leaves by an exception, so that temporary files go."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    finished = threading.Event()
    handled = [number for number in _ENDING if signal.getsignal(number) is signal.SIG_DFL]
    stopping = list(handled)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        stopping.append(signal.SIGINT)

    def watch(hosts_wakeup: int) -> None:
        while (woken := listening.recv(1)) and woken[0] not in stopping:
            with suppress(OSError):  # the host may have no descriptor, or a full one
                os.write(hosts_wakeup, woken)  # only this tells asyncio of a signal
        received.extend(woken)
        # DuckDB forgets an interrupt when its next statement begins.
        while received and not finished.wait(_RETRY_SECONDS):
            interrupt()

    def stop(number: int, *_: object) -> None:
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    listening, waking = socket.socketpair()
    waking.setblocking(False)
    hosts_wakeup = signal.set_wakeup_fd(waking.fileno())
    watcher = threading.Thread(target=watch, args=[hosts_wakeup], name="pymetrics", daemon=True)
    try:
        with ExitStack() as stack:
            for undo in (listening.close, watcher.join, waking.close, finished.set):
                stack.callback(undo)
            stack.callback(signal.set_wakeup_fd, hosts_wakeup)
            watcher.start()
            for number in handled:
                stack.callback(signal.signal, number, signal.signal(number, stop))
            yield
    finally:
        if received:  # DuckDB turns a handler's exception into an error of its own
            stop(received[0])

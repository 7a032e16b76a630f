"""Locks that are never held by a thread that `fork()` leaves behind.

A fork waits for the updates in progress, so the child gets every counter whole and unlocked.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakSet

_registry_lock = threading.RLock()
_registry: WeakSet[threading.RLock] = WeakSet()
_held_for_fork: list[threading.RLock] = []


def new_lock() -> threading.RLock:
    lock = threading.RLock()
    with _registry_lock:
        _registry.add(lock)
    return lock


@contextmanager
def both(a: threading.RLock, b: threading.RLock) -> Iterator[None]:
    """Hold two locks. Everyone takes locks in address order, which rules out deadlock."""
    first, second = sorted((a, b), key=id)
    with first, second:
        yield


def _acquire_all() -> None:
    # A holder may need further locks to finish, so back off rather than wait while holding any.
    while True:
        _registry_lock.acquire()
        for lock in list(_registry):
            if not lock.acquire(blocking=False):
                _release_all()
                with lock:
                    break
            _held_for_fork.append(lock)
        else:
            return


def _release_all() -> None:
    while _held_for_fork:
        _held_for_fork.pop().release()
    _registry_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_acquire_all, after_in_parent=_release_all, after_in_child=_release_all
    )

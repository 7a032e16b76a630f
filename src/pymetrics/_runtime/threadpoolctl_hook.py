"""Makes the kernel's threads known to threadpoolctl, whether that is imported first or later.

Importing it here would be simpler, but sets KMP_DUPLICATE_LIB_OK for the whole process.
"""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from pymetrics import _core


def _register(threadpoolctl: Any) -> None:
    if not hasattr(threadpoolctl, "register"):  # before version 3.2
        return

    class PymetricsController(threadpoolctl.LibController):  # type: ignore[misc]
        user_api = internal_api = "pymetrics"
        filename_prefixes = ("_core",)
        check_symbols = ("pymetrics_thread_limit",)

        def get_num_threads(self) -> int:
            return _core.thread_limit()

        def set_num_threads(self, num_threads: int) -> None:
            _core.set_thread_limit(max(num_threads, 1))

        def get_version(self) -> str:
            return _core.version

    threadpoolctl.register(PymetricsController)


class _RegisterOnImport:
    """An import finder that finds nothing itself: threadpoolctl has no plugin entry point."""

    searching = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "threadpoolctl" or self.searching:
            return None
        self.searching = True
        try:
            spec = find_spec(name)
        finally:
            self.searching = False
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_register(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:  # a loader may serve other modules too
                _register(module)

        spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec


def install() -> None:
    if "threadpoolctl" in sys.modules:
        _register(sys.modules["threadpoolctl"])
    else:
        sys.meta_path.insert(0, _RegisterOnImport())

"""A drop-in has every name and module of the library that it stands in for.

What we lack is the library's own object. A deeper module, such as `classification.accuracy`, is
made when it is imported, and mirrors the library's with our objects in place of those we replace.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module, util
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from pymetrics._runtime.extras import is_installed

_LIBRARIES = {"pymetrics.sklearn": "sklearn.metrics", "pymetrics.torchmetrics": "torchmetrics"}


def _in_library(module: str) -> str | None:
    for front, library in _LIBRARIES.items():
        if f"{module}.".startswith(f"{front}."):
            return library + module.removeprefix(front)
    return None


def _star_names(library: str) -> list[str]:
    if not is_installed(library):
        return []
    module = import_module(library)
    public = [name for name in vars(module) if not name.startswith("_")]
    # torchmetrics 1.4 lists a name that it lacks.
    return [name for name in getattr(module, "__all__", public) if hasattr(module, name)]


def _borrow(module: str, our_names: Sequence[str], name: str) -> Any:
    library, problem = str(_in_library(module)), f"module {module!r} has no attribute {name!r}"
    if name == "__all__":  # made on demand, so that only a star import loads the library
        return list(dict.fromkeys([*our_names, *_star_names(library)]))
    # The import system and tools probe for such names, which must not load the library either.
    if name.startswith("_" if module in _LIBRARIES else "__"):
        raise AttributeError(problem)
    if not is_installed(library):
        raise AttributeError(f"{problem}, and {library} is not installed to take it from")
    try:
        theirs = getattr(import_module(library), name)
    except AttributeError:
        raise AttributeError(f"{problem}, nor has {library}") from None
    if isinstance(theirs, ModuleType) and theirs.__name__ == f"{library}.{name}":
        return import_module(f"{module}.{name}")
    while (module := module.rpartition(".")[0]) != "pymetrics":
        if vars(sys.modules[str(_in_library(module))]).get(name) is theirs:
            return getattr(sys.modules[module], name)
    return theirs


class _DropIn(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        # An import would bind a mirror to its parent, where `accuracy` must stay the function.
        if not (isinstance(value, _DropIn) and not hasattr(value, "__file__")):
            super().__setattr__(name, value)


class _Mirrors:
    """The finder and loader of the deeper modules. It comes last, so our own files win."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        library = _in_library(name)
        try:
            exists = library and util.find_spec(library)
        except ModuleNotFoundError:  # of a parent
            return None
        loader: Any = cls
        return ModuleSpec(name, loader, is_package=True) if exists else None

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        """The default one will do."""

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        import_module(str(_in_library(module.__name__)))
        vars(module)["__getattr__"] = borrowing(module.__name__, [])


def borrowing(name: str, our_names: Sequence[str]) -> Callable[[str], Any]:
    """Make the module of that name a drop-in, and give its `__getattr__`."""
    module = sys.modules[name]
    module.__class__ = _DropIn
    vars(module).setdefault("__path__", [])  # only a package can have deeper modules
    return partial(_borrow, name, our_names)


sys.meta_path.append(_Mirrors)

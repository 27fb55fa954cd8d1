"""Packages that are functions too, as in `triplekit.graph(...)` and `triplekit.graph.building`.

Importing a package binds its name in its parent, so a function of that name would either be
replaced, or hide the package's modules.
"""

import importlib
import inspect
import pkgutil
import sys
from types import ModuleType
from typing import Any


class _CallablePackage(ModuleType):
    _function: str

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return pkgutil.resolve_name(self._function)(*arguments, **keywords)

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(pkgutil.resolve_name(self._function))

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it can be sent to another process, as a function can."""
        return importlib.import_module, (self.__name__,)


def make_callable(package: str, function: str) -> None:
    """Passes calls of a package on to one of its functions, which is imported at the first.

    Args:
        package: The package's `__name__`.
        function: Where the function is in it, as "module:name".
    """
    module = sys.modules[package]
    module.__class__ = _CallablePackage
    vars(module)["_function"] = f"{package}.{function}"

"""Array types, and the decorators for numba kernels."""

import functools
import importlib
import sys
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any, TypeVar, cast

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]
    """Docstrings give shapes and units. An image is (height, width, 3) uint8, in BGR order."""
else:
    Array = Any  # so that naming the type loads no numpy

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile with numba, cached on disk. Infinities and NaN keep their meaning.

    numba notices edits only in the kernel's own file, so a kernel calls no kernel of another.
    """
    reordering = {"reassoc", "contract", "arcp", "nsz"}
    compile_ = _numba().njit(cache=True, nogil=True, fastmath=reordering, error_model="numpy")
    return cast(F, compile_(function))


@functools.cache
def _numba() -> Any:
    """It takes 0.2 s, which users of the array type alone need not pay.

    If SciPy is installed, numba loads its BLAS, which takes as long again. No kernel may use that,
    since a plain install lacks it, so SciPy is hidden meanwhile.
    """
    if hidden := "scipy" not in sys.modules:
        sys.modules["scipy"] = None  # type: ignore[assignment]
    try:
        importlib.import_module("numba.np.arraymath")
    finally:
        if hidden:
            del sys.modules["scipy"]
    return sys.modules["numba"]


class Interpreted:
    """A process that sets `chosen` runs every `optional_kernel` as the Python that it is."""

    chosen = False


def optional_kernel(**helpers: Callable[..., Any]) -> Callable[[F], F]:
    """A `kernel` that is quick enough without numba for a few samples at a time.

    Where it is compiled, `helpers` are compiled too, and replace the functions that they name.
    """

    def decorate(function: F) -> F:
        @functools.cache
        def compiled() -> Any:
            names = function.__globals__ | {name: kernel(f) for name, f in helpers.items()}
            return kernel(FunctionType(function.__code__, names))

        @functools.wraps(function)
        def call(*arguments: Any) -> Any:
            return (function if Interpreted.chosen else compiled())(*arguments)

        return cast(F, call)

    return decorate

"""Array types, and the decorator for numba kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numpy.typing import NDArray

Array = NDArray[Any]
"""Docstrings give shapes and units. An image is (height, width, 3) uint8, in BGR order."""

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile with numba, cached on disk. Infinities and NaN keep their meaning.

    numba notices edits only in the kernel's own file, so a kernel calls no kernel of another.
    """
    import numba  # 0.2 s, which users of the array type alone need not pay

    reordering = {"reassoc", "contract", "arcp", "nsz"}
    compile_ = numba.njit(cache=True, nogil=True, fastmath=reordering, error_model="numpy")
    return cast(F, compile_(function))

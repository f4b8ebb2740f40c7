"""Numba, set up one way for every hot loop.

Numba's cache misses a change to a callee in another file: after editing one, delete the
`__pycache__` folder beside its callers.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

F = TypeVar("F", bound=Callable[..., object])

wide = cast(Callable[[Any], int], np.int64)
"""Numba compiles a callee afresh for each width of integer, and each literal, that it is given."""
unsigned: Any = np.uint64
"""An index of this type needs no test for counting from the end."""


def compiled(function: F) -> F:
    """Compile on first call and cache on disk. Runs without the GIL, so screens stay live."""
    return cast(F, njit(cache=True, nogil=True, error_model="numpy")(function))


def kernel(function: F) -> F:
    """Like `compiled`, for code that allocates nothing and so can skip reference counting."""
    # Sums may be reordered, to vectorise them; infinities keep their meaning.
    fast = {"reassoc", "contract", "nsz", "arcp"}
    # Inlining spares the copying of large tuples of arrays, a fifth of the sampler's time.
    options = {"fastmath": fast, "forceinline": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(F, njit(cache=True, nogil=True, error_model="numpy", **options)(function))

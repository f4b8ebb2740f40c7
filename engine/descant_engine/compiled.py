"""Numba, set up one way for every hot loop."""

import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import config, njit
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., object])
ENGINE = Path(__file__).parent
IMPORT = re.compile(r"^from descant_engine([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
KERNEL_OPTIONS: dict[str, Any] = {
    # Sums may be reordered, to vectorise them; infinities keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    # Inlining spares the copying of large tuples of arrays, a fifth of the sampler's time.
    "forceinline": True,
    "_nrt": False,
}

wide = cast(Callable[[Any], int], np.int64)
"""Numba compiles a callee afresh for each width of integer, and each literal, that it is given."""
unsigned: Any = np.uint64
"""An index of this type needs no test for counting from the end."""


def compiled(function: F) -> F:
    """Compile on first call and cache on disk. Runs without the GIL, so screens stay live."""
    return _cached(function)


def kernel(function: F) -> F:
    """Like `compiled`, for code that allocates nothing and so can skip reference counting."""
    return _cached(function, no_cfunc_wrapper=True, **KERNEL_OPTIONS)


def inlined(function: F) -> F:
    """A kernel that only others call. With no wrapper for Python, it compiles in half the time."""
    return cast(F, register_jitable(error_model="numpy", **KERNEL_OPTIONS)(function))


def _cached(function: F, **options: object) -> F:
    """Numba's cache misses a change to a callee or a constant in another file. So each state of
    a module and of all that it imports has a folder of its own."""
    source, chosen = Path(function.__code__.co_filename), config.CACHE_DIR
    config.CACHE_DIR = str(Path(chosen or ENGINE / "__pycache__", f"{_checksum(source):08x}"))
    try:
        return cast(F, njit(cache=True, nogil=True, error_model="numpy", **options)(function))
    finally:
        config.CACHE_DIR = chosen


@cache
def _checksum(source: Path) -> int:
    found, waiting = {source}, [source]
    while waiting:
        new = _read(waiting.pop())[1] - found
        found |= new
        waiting += new
    return zlib.crc32(b"".join(_read(file)[0] for file in sorted(found)))


@cache
def _read(source: Path) -> tuple[bytes, set[Path]]:
    """A module's text, and the engine's modules that it imports."""
    text, files = source.read_bytes(), set()
    for module, names in IMPORT.findall(text.decode()):
        path = ENGINE.joinpath(*module.split("."))
        if path.is_dir():
            files |= {path / f"{name}.py" for name in ("__init__", *re.findall(r"\w+", names))}
        else:
            files.add(path.with_suffix(".py"))
    return text, {file for file in files if file.exists()}

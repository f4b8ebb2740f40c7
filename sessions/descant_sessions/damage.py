"""Reading stored values that may have been damaged, or made up by a stranger."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from descant_engine.errors import DescantError

FAULTS = ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError
"""What comes of a value that is missing or of the wrong type."""


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Whatever is wrong becomes one complaint."""
    try:
        yield
    except (*FAULTS, struct.error, zlib.error, DescantError) as error:
        raise DescantError(f"{what} is damaged in this session.") from error


def require(condition: object) -> None:
    if not condition:
        raise ValueError

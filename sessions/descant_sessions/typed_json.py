"""The engine's musical values as JSON, field by field, and back with every type checked.

A field that the JSON lacks takes its default, so a new field breaks nothing that is stored.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from descant_engine.formats.limits import MAX_QUARTERS
from descant_engine.music import Chord, Key, Meter, Notes
from descant_engine.music.notes import COLUMNS
from descant_sessions.damage import require
from descant_sessions.note_columns import pack_notes, unpack_notes

T = TypeVar("T")

AS_TEXT = Chord, Key, Meter
LARGEST = 100 * MAX_QUARTERS
"""Beyond any time, tempo or count in a piece."""


def encode(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, AS_TEXT):
        return str(value)
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if type(value) in (tuple, list):
        return [encode(each) for each in value]
    fields = {name: encode(getattr(value, name)) for name in _fields(value.__class__)}
    return fields | {"notes": encode(pack_notes(value))} if isinstance(value, Notes) else fields


def decode(kind: type[T], data: Any) -> T:
    """Raises one of `damage.FAULTS`, or the type's own `DescantError`."""
    value: T = _decoder(kind)(data)  # type: ignore[arg-type]
    return value


@cache
def _fields(kind: type) -> dict[str, Any]:
    require(is_dataclass(kind) or issubclass(kind, tuple))
    apart = ("_", *COLUMNS) if issubclass(kind, Notes) else ("_",)
    return {name: hint for name, hint in get_type_hints(kind).items() if name not in apart}


@cache
def _decoder(kind: Any) -> Callable[[Any], Any]:
    if kind in AS_TEXT:
        return kind.parse  # type: ignore[no-any-return]
    if kind in (str, bool, int, float):
        return {int: _integer, float: _number}.get(kind) or (lambda data: _exactly(kind, data))
    if kind is bytes:
        return lambda data: b64decode(data, validate=True)
    if get_origin(kind) is UnionType:
        present = _decoder(get_args(kind)[0])
        return lambda data: None if data is None else present(data)
    if get_origin(kind) is tuple:
        items = [_decoder(item) for item in get_args(kind) if item is not ...]
        if ... in get_args(kind):
            return lambda data: tuple(map(items[0], _exactly(list, data)))
        return lambda data: tuple([item(each) for item, each in zip(items, data, strict=True)])
    if get_origin(kind):
        return _floats
    fields = {name: _decoder(hint) for name, hint in _fields(kind).items()}

    def record(data: Any) -> Any:
        values = {name: fields[name](each) for name, each in data.items() if name in fields}
        if issubclass(kind, Notes):
            values |= unpack_notes([b64decode(data["notes"], validate=True)])[0]
        return kind(**values)

    return record


def _exactly(kind: type, data: Any) -> Any:
    if type(data) is not kind:
        raise TypeError
    return data


def _number(data: Any) -> float:
    require(abs(data) <= LARGEST)
    return float(data)


def _integer(data: Any) -> int:
    return int(_number(_exactly(int, data)))


def _floats(data: Any) -> Any:
    array = np.array(data, dtype=np.float64)
    require(np.abs(array).max(initial=0) <= LARGEST)
    return array

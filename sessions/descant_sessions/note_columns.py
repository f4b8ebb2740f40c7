"""Notes as bytes: a line that names the columns, a line of JSON for those of text, then records.

A column that the bytes lack is None, and one that this version does not know is passed over.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, get_type_hints

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.formats.limits import MAX_QUARTERS
from descant_engine.music import Notes
from descant_engine.music.notes import COLUMNS
from descant_sessions.damage import require

Columns = dict[str, Any]

TYPES = {
    name: dtype
    for name, hint in get_type_hints(Notes).items()
    for alias, dtype in ((Floats, np.float64), (Ints, np.int64), (Bools, np.bool_))
    if hint in (alias, alias | None)
}
"""Any other column is text."""
MIDI_BYTES = "pitches", "velocities"
CODES = {"f": "<f8", "i": "<i8", "b": "?"}


def pack_notes(notes: Notes) -> bytes:
    columns = notes.columns
    texts = {name: columns.pop(name).tolist() for name in [*columns] if name not in TYPES}
    layout = [
        (name, "u1" if name in MIDI_BYTES else CODES[np.dtype(TYPES[name]).kind])
        for name in columns
    ]
    records = np.empty(len(notes), layout)
    for name, column in columns.items():
        records[name] = column
    lines = " ".join(map(":".join, layout)), json.dumps(texts) if texts else ""
    return b"\n".join([*map(str.encode, lines), records.tobytes()])


def unpack_notes(packed: Sequence[bytes], in_order: bool = False) -> list[Columns]:
    """Tables of one layout are converted and checked together, as a corpus has thousands."""
    tables: list[Columns] = [{} for _ in packed]
    alike = defaultdict(list)
    for table, data in zip(tables, packed, strict=True):
        layout, texts, records = data.split(b"\n", 2)
        alike[layout].append((table, texts, records))
    for layout, members in alike.items():
        record = _record(layout)
        require(not any(len(records) % record.itemsize for _, _, records in members))
        bounds = [0, *accumulate(len(records) // record.itemsize for _, _, records in members)]
        columns = _columns(np.frombuffer(b"".join(records for _, _, records in members), record))
        if in_order:
            falls = np.flatnonzero(np.diff(columns["onsets"]) < 0) + 1
            require(columns["onsets"].min(initial=0) >= 0 and {*falls.tolist()} <= {*bounds})
        for (table, texts, _), (start, stop) in zip(members, pairwise(bounds), strict=True):
            for name, column in columns.items():
                table[name] = column[start:stop]
            if texts:
                table |= _texts(texts, stop - start)
    return tables


@lru_cache(maxsize=64)
def _record(layout: bytes) -> np.dtype[np.void]:
    codes = dict(entry.split(":") for entry in layout.decode().split())
    require({*codes.values()} <= {"u1", *CODES.values()})
    return np.dtype([*codes.items()])


def _columns(records: np.ndarray[Any, Any]) -> Columns:
    """Compiled code does not check its indices, and a session may come from a stranger."""
    names = [name for name in records.dtype.names or () if name in TYPES]
    columns = {name: records[name].astype(TYPES[name], casting="safe") for name in names}
    for name in ("onsets", "durations"):
        require(np.abs(columns[name]).max(initial=0) <= MAX_QUARTERS)
    require(columns["durations"].min(initial=0) >= 0)
    require(not any((columns[name] >> 7).any() for name in MIDI_BYTES if name in columns))
    return columns


def _texts(line: bytes, length: int) -> Columns:
    columns = {}
    for name, rows in json.loads(line).items():
        if name in COLUMNS and name not in TYPES and length:
            columns[name] = column = np.array(rows, dtype=object)
            require(column.ndim == 2 and len(column) == length)
            require({*map(type, column.flat)} <= {str})
    return columns

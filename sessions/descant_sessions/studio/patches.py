"""One sketch's row as its differences from the row before, which keeps a long history small."""

import struct
import zlib
from collections.abc import Sequence

import numpy as np

from descant_sessions.damage import require
from descant_sessions.store import Row

TEXTS = "timeline", "header", "settings", "chain"
ENTRY = struct.Struct("<BIII")
"""A field's index, the bytes kept at its start and at its end, and the bytes put between."""


def as_patch(row: Row, before: Row) -> Row:
    """The patch takes the place of the notes, and the texts are left empty."""
    entries = []
    for index, (new, old) in enumerate(zip(_fields(row), _fields(before), strict=True)):
        if new != old:
            head = _shared(new, old)
            tail = _shared(new[head:][::-1], old[head:][::-1])
            middle = _masked(new[head : len(new) - tail], old[head : len(old) - tail])
            entries += [ENTRY.pack(index, head, tail, len(middle)), middle]
    return row | dict.fromkeys(TEXTS, "") | {"notes": zlib.compress(b"".join(entries))}


def patched(rows: Sequence[Row]) -> Row:
    """The last of some rows in full. The first is whole, and the rest are patches."""
    if len(rows) == 1:
        return rows[0]
    fields = _fields(rows[0])
    for row in rows[1:]:
        entries, at = zlib.decompress(row["notes"]), 0
        while at < len(entries):
            index, head, tail, length = ENTRY.unpack_from(entries, at)
            old, at = fields[index], at + ENTRY.size + length
            require(head + tail <= len(old))
            middle = _masked(entries[at - length : at], old[head : len(old) - tail])
            fields[index] = old[:head] + middle + old[len(old) - tail :]
    texts = {name: field.decode() for name, field in zip(TEXTS, fields, strict=False)}
    return rows[-1] | texts | {"notes": b"\n".join(fields[len(TEXTS) :])}


def _fields(row: Row) -> list[bytes]:
    """An edit changes the words and the records of the notes in one place each."""
    layout, words, records = row["notes"].split(b"\n", 2)
    return [*((row[name] or "").encode() for name in TEXTS), layout, words, records]


def _shared(one: bytes, other: bytes) -> int:
    """How many bytes the two begin with in common."""
    length = min(len(one), len(other))
    differ = np.frombuffer(one, np.uint8, length) != np.frombuffer(other, np.uint8, length)
    return int(differ.argmax()) if differ.any() else length


def _masked(new: bytes, old: bytes) -> bytes:
    """Its own inverse. Scattered changes become long runs of zeros, which compress well."""
    if len(new) != len(old):
        return new
    return (np.frombuffer(new, np.uint8) ^ np.frombuffer(old, np.uint8)).tobytes()

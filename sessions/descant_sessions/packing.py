"""A melody as a row: `name`, `timeline` and `header` (JSON), and `notes` (`note_columns.py`)."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from hashlib import sha256

import numpy as np

from descant_engine.music import Accompaniment, Header, Melody, Timeline
from descant_sessions.damage import decoding, require
from descant_sessions.note_columns import pack_notes, unpack_notes
from descant_sessions.store import Row
from descant_sessions.typed_json import decode, encode

PLAIN_NOTE = np.dtype([("onset", "<f8"), ("duration", "<f8"), ("pitch", "u1"), ("phrase_end", "?")])
"""Fingerprints and study files are made of these, so it never changes."""


def pack(melody: Melody) -> Row:
    """All but the accompaniment."""
    return {
        "name": melody.name,
        "timeline": _timeline_text(melody.timeline),
        "header": json.dumps(encode(melody.header)),
        "notes": pack_notes(melody),
    }


def unpack(
    rows: Sequence[Row], accompaniment: Callable[[str], Accompaniment] | None = None
) -> list[Melody]:
    """`accompaniment` finds one from what a row's column of that name holds."""
    with decoding(f"'{rows[0]['name']}'" if len(rows) == 1 else "One of the melodies"):
        tables = unpack_notes([row["notes"] for row in rows], in_order=True)
        return [
            Melody(
                str(row["name"]),
                **columns,
                timeline=_timeline(row["timeline"]),
                header=_header(row["header"]),
                accompaniment=accompaniment(row["accompaniment"])
                if accompaniment and row["accompaniment"]
                else None,
            )
            for row, columns in zip(rows, tables, strict=True)
        ]


def pack_accompaniment(accompaniment: Accompaniment) -> str:
    return json.dumps(encode(accompaniment), separators=(",", ":"))


def unpack_accompaniment(text: str) -> Accompaniment:
    found = decode(Accompaniment, json.loads(text))
    _check(found.score.timeline)
    require(0 <= found.part < len(found.score.parts))
    require(len(found.tune) and found.written.shape == (len(found.tune),))
    require(found.anchors.ndim == 2 and len(found.anchors) == 2 and found.anchors.size)
    return found


def plain_notes(melody: Melody) -> bytes:
    notes = np.empty(len(melody), PLAIN_NOTE)
    notes["onset"], notes["duration"] = melody.onsets, melody.durations
    notes["pitch"], notes["phrase_end"] = melody.pitches, melody.phrase_ends
    return notes.tobytes()


def fingerprint(melody: Melody) -> bytes:
    """The same for the same notes, phrases and chosen chords, whatever else they carry."""
    chosen = melody.timeline.chords if melody.timeline.reharmonised else ()
    chords = "".join(f"{onset} {chord}|" for onset, chord in chosen)
    return sha256(plain_notes(melody) + chords.encode()).digest()


@lru_cache(maxsize=256)
def _timeline_text(timeline: Timeline) -> str:
    return json.dumps(encode(timeline), separators=(",", ":"))


@lru_cache(maxsize=4096)
def _timeline(text: str) -> Timeline:
    return _check(decode(Timeline, json.loads(text)))


@lru_cache(maxsize=64)
def _header(text: str) -> Header:
    return decode(Header, json.loads(text))


def _check(timeline: Timeline) -> Timeline:
    opening = timeline.bars.changes, timeline.keys, timeline.tempos
    require(all(changes[0][0] == 0 for changes in opening))
    for changes in (*opening, timeline.chords, timeline.bars.renumbered):
        onsets = [onset for onset, _ in changes]
        require(onsets == sorted(onsets))
    require(all(tempo > 0 for _, tempo in timeline.tempos))
    return timeline

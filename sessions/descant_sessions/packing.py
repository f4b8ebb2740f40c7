"""A melody as three columns: `name`, `heading` (JSON) and `notes` (fixed-width records)."""

import json
from base64 import b64decode, b64encode
from functools import lru_cache

import numpy as np

from descant_engine.music import Bars, Key, Melody, Meter, Timeline
from descant_sessions.store import Row

NOTE = np.dtype([("onset", "<f8"), ("duration", "<f8"), ("pitch", "u1"), ("phrase_end", "?")])


def pack(melody: Melody) -> Row:
    heading = {
        "key": str(melody.key),
        "meters": [[onset, str(meter)] for onset, meter in melody.bars.changes],
        "tempo": melody.tempo,
    }
    notes = np.empty(len(melody), NOTE)
    notes["onset"], notes["duration"] = melody.onsets, melody.durations
    notes["pitch"], notes["phrase_end"] = melody.pitches, melody.phrase_ends
    return {"name": melody.name, "heading": json.dumps(heading), "notes": notes.tobytes()}


def unpack(row: Row) -> Melody:
    notes = np.frombuffer(row["notes"], NOTE)
    return Melody(
        row["name"],
        notes["onset"].copy(),
        notes["duration"].copy(),
        notes["pitch"].astype(np.int64),
        notes["phrase_end"].copy(),
        _heading(row["heading"], float(notes["onset"][0])),
    )


def to_json(melody: Melody) -> Row:
    row = pack(melody)
    return row | {"notes": b64encode(row["notes"]).decode()}


def from_json(row: Row) -> Melody:
    return unpack({**row, "notes": b64decode(row["notes"], validate=True)})


@lru_cache(maxsize=1024)
def _heading(text: str, first_note: float) -> Timeline:
    heading = json.loads(text)
    changes = tuple((onset, Meter.parse(meter)) for onset, meter in heading["meters"])
    return Timeline.of(
        Bars(changes).opening_at(first_note), Key.parse(heading["key"]), heading["tempo"]
    )

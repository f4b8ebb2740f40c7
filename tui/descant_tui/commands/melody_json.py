"""A melody as `--json` gives it. Times are in quarter notes, with repeats not played out."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from descant_engine.music import Changes, Melody

NOTE_KEYS = {
    "onsets": "onset",
    "durations": "duration",
    "pitches": "pitch",
    "phrase_ends": "phrase_end",
}


def melody_json(melody: "Melody") -> dict[str, Any]:
    timeline, header = melody.timeline, melody.header
    columns = (melody.columns[column].tolist() for column in NOTE_KEYS)
    verses = () if melody.syllables is None else melody.syllables.T.tolist()
    fermatas = () if melody.fermatas is None else melody.fermatas.nonzero()[0].tolist()
    return {
        "name": melody.name,
        "key": str(melody.key),
        "meter": str(melody.meter),
        "tempo": melody.tempo,
        "notes": [
            dict(zip(NOTE_KEYS.values(), note, strict=True)) for note in zip(*columns, strict=True)
        ],
        "title": header.title,
        "credits": [{"role": role, "text": text} for role, text in header.credits],
        "chords": _changes(timeline.chords, "symbol"),
        "chords_inferred": timeline.chords_inferred,
        "keys": _changes(timeline.keys, "key"),
        "meters": _changes(timeline.bars.changes, "meter"),
        "tempos": [{"onset": onset, "tempo": tempo} for onset, tempo in timeline.tempos],
        "repeats": [repeat._asdict() for repeat in timeline.repeats],
        "endings": [ending._asdict() for ending in timeline.endings],
        "fermatas": [note + 1 for note in fermatas],
        "words": list(verses),
        "further_words": list(header.verses),
        "other_parts": [{"name": name, "notes": notes} for name, notes in other_parts(melody)],
    }


def other_parts(melody: "Melody") -> list[tuple[str, int]]:
    """The name and number of notes of each part that sounds with a melody."""
    if not melody.accompaniment:
        return []
    score = melody.accompaniment.score
    return [(part.name, len(part)) for part in (*score.parts, *score.unpitched) if len(part)]


def _changes(changes: "Changes[object]", name: str) -> list[dict[str, Any]]:
    return [{"onset": onset, name: str(value)} for onset, value in changes]

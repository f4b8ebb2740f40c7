"""Writing the note table. An optional column is there only if some melody needs it."""

from collections.abc import Sequence

import numpy as np

from descant_engine.formats.spreadsheet import format_sheet
from descant_engine.music import DEFAULT_TEMPO, Changes, Melody, Score, in_force, ticks

COLUMNS = ["melody", "onset", "duration", "pitch", "key", "meter", "phrase_end"]

Cells = dict[str, object]


def write(pieces: Sequence[Melody | Score]) -> str:
    """Of a score, only part 1 is written."""
    scores = [piece.score() if isinstance(piece, Melody) else piece for piece in pieces]
    rows = [row for score in scores for row in _rows(score)]
    tunes = [score.parts[0] for score in scores]
    verses = max(
        (tune.syllables.shape[1] for tune in tunes if tune.syllables is not None), default=0
    )
    needed = {
        "tempo": any(tempo != DEFAULT_TEMPO for s in scores for _, tempo in s.timeline.tempos),
        "fermata": any(tune.fermatas is not None and tune.fermatas.any() for tune in tunes),
        "chord": any(score.timeline.chords for score in scores),
    }
    columns = [*COLUMNS, *filter(needed.get, needed), *verse_columns(verses)]
    return format_sheet(columns, ([row.get(column, "") for column in columns] for row in rows))


def verse_columns(count: int) -> list[str]:
    return ["syllable" + f"_{verse}" * (verse > 1) for verse in range(1, count + 1)]


def _rows(score: Score) -> list[Cells]:
    tune, timeline = score.parts[0], score.timeline
    times, unmarked = ticks(tune.onsets), np.zeros(len(tune), bool)
    columns: dict[str, list[object]] = {
        "duration": [_decimal(duration) for duration in tune.durations.tolist()],
        "pitch": tune.pitches.tolist(),
        "fermata": (unmarked if tune.fermatas is None else tune.fermatas).astype(int).tolist(),
    }
    if tune.phrase_ends is not None:
        columns["phrase_end"] = tune.phrase_ends.astype(int).tolist()
    if tune.syllables is not None:
        verses = verse_columns(tune.syllables.shape[1])
        columns |= zip(verses, tune.syllables.T.tolist(), strict=True)
    notes = [
        dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)
    ]

    # What changes between notes gets a row with no pitch. So does a chord that is struck again on
    # the very next note, which would otherwise look filled down.
    opening = {int(time): note for note, time in reversed(list(enumerate(times)))}
    between: dict[float, Cells] = {
        onset: {}
        for onset, _ in (*timeline.keys[1:], *timeline.tempos[1:])
        if int(ticks(onset)) not in opening
    }
    for changes in timeline.keys, timeline.tempos:
        if len(changes) > 1 and ticks(changes[1][0]) <= times[0]:
            between[0.0] = {}
    before, last_row = None, 0.0
    for onset, chord in timeline.chords:
        note = opening.get(int(ticks(onset)))
        if note is None or (
            chord == before and note <= np.searchsorted(times, ticks(last_row), "right")
        ):
            between[onset] = {"chord": str(chord)}
        else:
            notes[note]["chord"] = str(chord)
        before, last_row = chord, onset

    rows, onsets = [*between.values(), *notes], np.array([*between, *tune.onsets])
    held: dict[str, Changes[str]] = {
        "key": tuple((onset, str(key)) for onset, key in timeline.keys),
        "meter": tuple((onset, str(meter)) for onset, meter in timeline.bars.changes),
        "tempo": tuple((onset, _decimal(tempo)) for onset, tempo in timeline.tempos),
    }
    for column, texts in held.items():
        for row, index in zip(rows, in_force(texts, onsets).tolist(), strict=True):
            row[column] = texts[index][1]
    return [
        rows[index] | {"melody": score.name, "onset": _decimal(onsets[index])}
        for index in np.argsort(ticks(onsets), kind="stable").tolist()
    ]


def _decimal(number: float) -> str:
    return f"{number:.6f}".rstrip("0").rstrip(".")

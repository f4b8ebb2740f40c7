"""The note table's chord column, as people type it and as spreadsheets change its case."""

import re
from collections.abc import Iterable

from descant_engine.formats.spreadsheet import Row
from descant_engine.music import Changes, Chord

CAPITAL_M = re.compile(r"([A-G][#♯b♭]?)M(?![AI])([^/]*)(.*)")


class ChordColumn:
    """Case tells minor from major and a flat from B, so the whole column's is evidence."""

    def __init__(self, rows: Iterable[Row]) -> None:
        texts = {row.text("chord") for row in rows}
        symbols = {text for text in texts if re.match("[A-Ga-g]", text)}
        self._upper = all(text.isupper() for text in symbols)
        self._lower = all(text.islower() for text in symbols)
        self._bare_majors = any(re.fullmatch("[A-G][#♯b♭]?", text) for text in symbols)

    def changes(self, timed: list[tuple[float, Row]]) -> Changes[Chord]:
        """A chord that is filled down beside its notes is struck once."""
        chords, above = {}, None
        for at, row in timed:
            chord = self._chord(row) if row.text("chord") else None
            if chord and (chord != above or not row.text("pitch")):
                chords[at] = chord
            above = chord
        return tuple(chords.items())

    def _chord(self, row: Row) -> Chord:
        typed = row.text("chord")
        text = typed.rstrip(".,; ")
        if self._lower:
            text = re.sub(r"^[a-g]", lambda root: root[0].upper(), text)
        elif self._upper:
            text = re.sub(r"(?<=[^/])B|ADD|NO(?=\d)|OMIT|ALT", lambda word: word[0].lower(), text)
        if not (chord := Chord.parse(text)).understood:
            return Chord.parse(typed)
        found = CAPITAL_M.fullmatch(text)
        if found and (self._upper or (self._bare_majors and not found[2])):
            root, suffix, bass = found.groups()
            raise row.error(
                f"the chord '{typed}' may be major, or minor with its m made a capital."
                f" Write {chord} or {root}m{suffix}{bass}."
            )
        return chord


def unread(chords: Changes[Chord]) -> tuple[str, ...]:
    """A remark on the cells that are no chord, if there are any."""
    texts = list(dict.fromkeys(f"'{chord}'" for _, chord in chords if not chord.understood))
    listed = ", ".join(texts[:5]) + " and more" * (len(texts) > 5)
    return (f"Not understood as chords, and kept as text: {listed}.",) * bool(texts)

"""What the piano roll's rows are called, and which of them are shaded."""

import numpy as np

from descant_engine.arrays import Ints
from descant_tui.widgets.roll_picture import Role, RollNotes, View


class RowNames:
    """A pitch in view is spelled as its note nearest to `now` is, and any other as the key then."""

    def __init__(
        self, notes: RollNotes, view: View, visible: Ints, now: float, at_cursor: list[int]
    ) -> None:
        self._view, self._key, self._at_cursor = view, notes.timeline.key_at(now), at_cursor
        order = visible[np.argsort(-abs(notes.onsets[visible] - now))]
        spelled = notes.timeline.spell(notes.onsets[order], notes.pitches[order])
        behind = set(notes.cantus.pitches.tolist() if notes.cantus else ())
        self._in_view = {pitch: self._key.spell(pitch) for pitch in behind}
        self._in_view |= zip(notes.pitches[order].tolist(), spelled, strict=True)

    def of(self, pitch: int) -> str:
        return str(self._in_view.get(pitch) or self._key.spell(pitch))

    def striped(self, row: int) -> bool:
        """Those outside the key if each semitone has rows of its own; on a ladder, every other."""
        view = self._view
        if view.ladder:
            return row % 2 == 1
        pitch = view.top - int(2 * row / view.thickness)
        return view.thickness >= 2 and (pitch - 7 * self._key.sharps) % 12 in (1, 3, 6, 8, 10)

    def label(self, row: int) -> tuple[str, str, str]:
        """A name, its colour and, in a row of several pitches, a stroke at the half that it means.

        Such a row names only the cursor's pitch or the tonic.
        """
        view, pitches = self._view, self._view.pitches_in(row)
        alone = pitches * (len(pitches) == 1)
        candidates = alone if view.ladder else pitches
        for named, colour in (
            ([pitch for pitch in candidates if pitch in self._at_cursor], Role.CURSOR.name),
            ([pitch for pitch in candidates if pitch % 12 == self._key.tonic], Role.SOUNDING.name),
            ([pitch for pitch in alone if pitch in self._in_view], "label"),
            ([pitch for pitch in alone if view.ladder or not self.striped(row)], "faint"),
        ):
            if named:
                half = " " if alone else "▔▁"[view.pixels(np.array(named))[0] % 2]
                return self.of(named[0]), colour, half
        return "", "faint", " "

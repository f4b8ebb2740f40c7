"""Edits of the current melody that move whole bars, and the bars that were last copied."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from descant_engine.errors import DescantError
from descant_engine.music import Melody, bar_editing, rebarring, ticks
from descant_engine.music.excerpt import Excerpt
from descant_engine.music.splice import Splice
from descant_sessions import packing
from descant_sessions.damage import decoding
from descant_sessions.melodies import Melodies
from descant_sessions.preferences import Preferences
from descant_sessions.studio.sketch import Sketch, Sketchbook

CLIPBOARD = "copied bars"

Where = str | Excerpt
"""Bars as a user types them, such as `5-8`, or an excerpt of the melody as it was last seen."""


class BarEditor:
    """Locks stay with their notes and chords. An edit returns the bars that it wrote."""

    def __init__(
        self,
        book: Sketchbook,
        preferences: Preferences,
        melodies: Melodies,
        change: Callable[[str, Callable[[Sketch], Sketch]], Sketch],
    ) -> None:
        self._book, self._preferences = book, preferences
        self._melodies, self._change = melodies, change

    def copy(self, bars: Where) -> Excerpt:
        """They stay in the session until the next copy, whatever is opened meanwhile."""
        excerpt = _found(bars, self._book.sketch.melody)
        row, others = packing.pack(excerpt.melody), excerpt.melody.accompaniment
        row["notes"] = b64encode(row["notes"]).decode()
        row["accompaniment"] = others and packing.pack_accompaniment(others)
        self._preferences.set(CLIPBOARD, [row, excerpt.start, excerpt.end])
        return excerpt

    def paste(self, bar: int, insert: bool = False) -> Excerpt:
        """Over the bars from that one on, or as new bars before it."""
        if not (copied := self._preferences.get(CLIPBOARD)):
            raise DescantError("No bars have been copied yet.")
        with decoding("What was copied"):
            row, start, end = copied
            row["notes"] = b64decode(row["notes"])
            excerpt = Excerpt(packing.unpack([row], packing.unpack_accompaniment)[0], start, end)
        return self._splice("paste", lambda m: bar_editing.pasted(m, bar, excerpt, insert))

    def insert(self, bar: int, count: int = 1) -> Excerpt:
        return self._splice("insert bars", lambda m: bar_editing.inserted(m, bar, count))

    def delete(self, bars: Where) -> None:
        self._splice("delete bars", lambda m: bar_editing.deleted(_found(bars, m)))

    def repeat(self, bars: Where, steps: int = 0) -> Excerpt:
        """Again, in new bars straight after, so many steps of the scale higher."""
        return self._splice(
            "repeat bars", lambda m: bar_editing.in_sequence(_found(bars, m), steps)
        )

    def take(self, bars: Where, source: str | Melody) -> Excerpt:
        """The same bars of another melody, such as a variant of this one."""
        other = self._melodies.find(source)
        action = f"take bars from {other.name}"
        return self._splice(action, lambda m: bar_editing.taken(_found(bars, m), other))

    def rebar(self, quarters: float = 0, factor: float = 1) -> Sketch:
        """Scale the note values by `factor`, and then put the barlines so much later."""

        def rebarred(sketch: Sketch) -> Sketch:
            melody = before = sketch.melody
            if abs(quarters) >= melody.meter.bar:
                raise DescantError(f"Move the barlines by less than a bar of {melody.meter}.")
            if factor != 1:
                melody = rebarring.with_values_scaled(melody, factor)
            if quarters:
                melody = rebarring.with_barlines_moved(melody, quarters)
            # Chords before the first bar may be lost, so they are paired from the end.
            pairs = zip(before.timeline.chords[::-1], melody.timeline.chords[::-1], strict=False)
            locks = sorted(
                new for (old, _), (new, _) in pairs if old in sketch.settings.locked_chords
            )
            return replace(sketch.with_settings(locked_chords=tuple(locks)), melody=melody)

        return self._change("move the barlines" if quarters else "scale the note values", rebarred)

    def _splice(self, action: str, edit: Callable[[Melody], Splice]) -> Excerpt:
        written: list[Excerpt] = []

        def spliced(sketch: Sketch) -> Sketch:
            splice, settings = edit(sketch.melody), sketch.settings
            melody = splice.result()
            written.append(Excerpt(melody, splice.start, splice.start + splice.length))
            locked = splice.moved(sketch.melody.onsets[list(settings.locks)])
            sketch = sketch.with_settings(
                locks=tuple(np.flatnonzero(np.isin(ticks(melody.onsets), ticks(locked))).tolist()),
                locked_chords=tuple(splice.moved(settings.locked_chords).tolist()),
                # Its letters were for another number of bars.
                form=None if splice.growth else settings.form,
            )
            return replace(sketch, melody=melody)

        self._change(action, spliced)
        return written[0]


def _found(bars: Where, melody: Melody) -> Excerpt:
    if isinstance(bars, str):
        return Excerpt.parse(bars, melody)
    if bars.melody.bars != melody.bars or bars.start >= melody.end:
        raise DescantError("The melody was changed elsewhere meanwhile. Select the bars again.")
    return replace(bars, melody=melody)

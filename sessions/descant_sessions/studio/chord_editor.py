"""The current melody's chords: typing, choosing, locking and harmonising them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from descant_engine.errors import DescantError
from descant_engine.harmony import chord_editing
from descant_engine.music import Chord, Melody
from descant_sessions.studio.sketch import Sketch, Sketchbook
from descant_sessions.studio.variants import Variants

if TYPE_CHECKING:
    from descant_sessions.harmony import Harmonisation, Harmony


class ChordEditor:
    """A chord is known by its onset. A lock binds only `harmonise`."""

    def __init__(
        self,
        book: Sketchbook,
        variants: Variants,
        harmony: Callable[[], "Harmony"],
        change: Callable[[str, Callable[[Sketch], Sketch]], Sketch],
    ) -> None:
        self._book, self._variants, self._harmony, self._change = book, variants, harmony, change

    def write(self, line: str) -> Sketch:
        """Set them all from a line such as `G | Em | C D7 | G`, or `none`."""
        return self._edit("change the chords", lambda m: chord_editing.with_line(m, line))

    def put(self, onset: float, chord: Chord) -> Sketch:
        return self._edit("change a chord", lambda m: chord_editing.with_chord(m, onset, chord))

    def remove(self, onset: float) -> Sketch:
        return self._edit("remove a chord", lambda m: chord_editing.without_chord(m, onset))

    def lock_only(self, onsets: Iterable[float]) -> Sketch:
        """Lock these chords, and free the rest."""
        wanted = tuple(onsets)
        return self._change("change the chord locks", lambda sketch: _locking(sketch, wanted))

    def harmonise(
        self, count: int, model: str | None = None, seed: int | None = None
    ) -> "Harmonisation":
        """Make variants around the locked chords, by default in the sketch's model and with its
        seed, and open the first that is new."""
        name = self._variants.keep()
        sketch = self._book.sketch
        locks, before = locked_chords(sketch), sketch.melody.timeline.chords
        seed = sketch.seed if seed is None else seed
        made = self._harmony().harmonise(name, model or sketch.model, count, seed, locks)
        if len(made.melodies) == 1 and made.melodies[0].timeline.chords == before and count > 1:
            raise DescantError("The locked chords leave nothing to change. Free some of them.")
        new = [melody for melody in made.melodies if melody.timeline.chords != before]
        self._variants.open_made(_locking(sketch, locks), (new or made.melodies)[0])
        return made

    def _edit(self, action: str, change: Callable[[Melody], Melody]) -> Sketch:
        def edited(sketch: Sketch) -> Sketch:
            return _locking(replace(sketch, melody=change(sketch.melody)), locked_chords(sketch))

        return self._change(action, edited)


def locked_chords(sketch: Sketch) -> tuple[float, ...]:
    """Locks go from variant to variant, and count where this one has a chord."""
    return chord_editing.chords_at(sketch.melody, sketch.settings.locked_chords)


def _locking(sketch: Sketch, onsets: Iterable[float]) -> Sketch:
    return sketch.with_settings(locked_chords=chord_editing.chords_at(sketch.melody, onsets))

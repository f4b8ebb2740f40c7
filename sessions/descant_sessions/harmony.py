"""Finding chords for a melody, and keeping each sequence as a variant."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from descant_engine.compose.settings import SEED, fresh_seed
from descant_engine.errors import DescantError
from descant_engine.harmony.chord_editing import chords_at
from descant_engine.music import Chord, Melody
from descant_engine.progress import Progress
from descant_sessions.accompaniments import same_music
from descant_sessions.harmonisers import Harmonisers
from descant_sessions.melodies import Melodies
from descant_sessions.saved import SavedMelodies
from descant_sessions.store import Store

USUAL_COUNT, MOST_SEQUENCES = 3, 50


class Harmonisation(NamedTuple):
    melodies: list[Melody]
    """The best first. There are fewer than were asked for if the locks leave no room for more."""
    model: str
    seed: int


class Harmony:
    def __init__(
        self,
        store: Store,
        melodies: Melodies,
        saved: SavedMelodies,
        harmonisers: Harmonisers,
        progress: Progress,
    ) -> None:
        self._store, self._melodies, self._saved = store, melodies, saved
        self._harmonisers, self._progress = harmonisers, progress
        self.styles = harmonisers.names

    def harmonise(
        self,
        melody: str | Melody,
        model: str | None = None,
        count: int = USUAL_COUNT,
        seed: int | None = None,
        locked: Collection[float] = (),
        called: str | None = None,
    ) -> Harmonisation:
        """Save the melody with different chords. `locked` has the onsets of those that stay.

        `called` is how the user named a melody that has been read already.
        """
        if not 1 <= count <= MOST_SEQUENCES:
            raise DescantError(f"The count must be from 1 to {MOST_SEQUENCES}.")
        SEED.check(seed := fresh_seed(seed))
        base = self._melodies.find(melody)
        called = called or (melody if isinstance(melody, str) else None)
        model, harmoniser = self._harmonisers.get(model, base.tune)
        locked = chords_at(base, locked)
        self._progress("Harmonising", 0, 0)
        sequences = harmoniser.harmonise(base.tune, count, seed, locked)
        origin = {
            "harmoniser": model,
            "base": called,
            "base_pitches": base.pitches.tolist(),
            "left_out": [base.name],
            "locked_chords": locked,
            "seed": seed,
        }
        name = re.sub(r"-chords(-\d+)?$", "", base.name) + "-chords"
        parent = called if called in self._saved else None
        with self._store.write():
            made = [replace(base.with_chords(chords), name=name) for chords in sequences]
            kept = [self._twin(m, parent) or self._saved.add(m, origin, parent) for m in made]
        return Harmonisation(kept, model, seed)

    def ranked(
        self, melody: Melody, onset: float, model: str | None = None
    ) -> tuple[str, list[tuple[Chord, float]]]:
        """A style's name, and its chances for a chord at `onset`, given the melody's others."""
        model, harmoniser = self._harmonisers.get(model, melody.tune)
        return model, harmoniser.ranked(melody.tune, onset)

    def with_some_chords(self, melody: Melody) -> Melody:
        """With its own chords or, if it has none, the best in the style that suits it."""
        if melody.timeline.has_chords:
            return melody
        (chords,) = self._harmonisers.get(None, melody.tune)[1].harmonise(melody.tune)
        return melody.with_chords(chords)

    def _twin(self, melody: Melody, parent: str | None) -> Melody | None:
        """The best sequence is the same each time, and a tree needs it only once."""
        root = self._saved.root(self._saved.get(parent).id) if parent else None
        for saved in self._saved.with_notes(melody) if root else ():
            theirs = self._saved.root(saved.id)
            if root and theirs and theirs.id == root.id and same_music(saved.melody, melody):
                return saved.melody
        return None

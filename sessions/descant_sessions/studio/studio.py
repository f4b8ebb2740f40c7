"""The current melody, its locks and settings, and their history."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from descant_engine.inference import Choices
from descant_engine.music import Key, Melody, Meter
from descant_engine.progress import Progress
from descant_sessions.accompaniments import Accompaniments, same_music
from descant_sessions.melodies import Melodies
from descant_sessions.quick_ratings import QuickRatings
from descant_sessions.saved import SavedMelodies
from descant_sessions.store import Store
from descant_sessions.stored_models import StoredModels
from descant_sessions.studio import setting_text
from descant_sessions.studio.advice import Advice
from descant_sessions.studio.chord_editor import ChordEditor
from descant_sessions.studio.comparison import Comparison
from descant_sessions.studio.sampler import Sampler
from descant_sessions.studio.sketch import Sketch, Sketchbook
from descant_sessions.studio.sketch_composer import SketchComposer
from descant_sessions.studio.variants import Variants

if TYPE_CHECKING:
    from descant_sessions.composer import Composer
    from descant_sessions.harmony import Harmony
    from descant_sessions.models import Models
    from descant_sessions.studies.taste import Taste

FIRST_MELODY = "chorales/bwv359"


class Studio:
    """Each change is stored as it is made, and can be undone. Notes are counted from 0."""

    def __init__(
        self,
        store: Store,
        accompaniments: Accompaniments,
        saved: SavedMelodies,
        melodies: Melodies,
        models: Callable[[], "Models"],
        composer: Callable[[], "Composer"],
        harmony: Callable[[], "Harmony"],
        taste: Callable[[], "Taste"],
        progress: Progress,
    ) -> None:
        self._store, self._melodies, self._progress = store, melodies, progress
        self._models, self._composer = StoredModels(store), SketchComposer(saved, models, composer)
        self.book = Sketchbook(store, accompaniments, saved, lambda: self.open(FIRST_MELODY))
        self.sampler = Sampler(store, saved, self.book, self._composer, progress)
        self.advice = Advice(self._models, self._composer, self.sampler, taste)
        parts = self.book, self._composer, self.sampler, self.advice
        self.variants = Variants(store, saved, QuickRatings(store), *parts, self.open)
        self.chords = ChordEditor(self.book, self.variants, harmony, self._change)

    @property
    def sketch(self) -> Sketch:
        """The work as it stands. A new session starts on a chorale."""
        return self.book.sketch

    @property
    def melody(self) -> Melody:
        """What a command works on when it is given no melody."""
        live = self.sampler.live
        return live.melody if live else self.sketch.melody

    def open(
        self, melody: str | Melody, choices: Choices | None = None, *, source: str = ""
    ) -> Sketch:
        """Go to another melody. Work not yet saved on this one is kept as a variant.

        The settings stay; so do the locks and form, within one tree of variants. `source` says
        where a melody that is already in memory came from.
        """
        variants, source = self.variants, melody if isinstance(melody, str) else source
        variant = variants.number(source)
        found = self._melodies.find(melody, choices)
        if not variant and os.path.isfile(source):  # noqa: PTH113
            source = str(Path(source).resolve())
        self.sampler.pause()
        if self.book.current():
            variants.keep()
        with self.book.lock, self._store.write():
            variant = variant or variants.add_root(
                found, source or None, choices.part if choices else None
            )
            sketch, before = Sketch(found, variant), self.book.current()
            if before:
                related = variants.related(before, sketch)
                freed = before.with_settings(locks=(), locked_chords=(), form=None)
                carried = before if related else freed
                sketch = replace(carried.with_melody(found), variant=variant)
                if related and before.action.startswith("go to"):
                    # A walk through the variants is one thing to undo.
                    self.book.discard(before)
            self.book.add(sketch, f"{'go to' if before and related else 'open'} {found.name}")
        return self.sketch

    def extend(self, bars: int) -> Sketch:
        """Continue the current melody for some more bars, as a new variant."""
        name = self.variants.keep()
        return self.open(self._composer.extend(self.sketch, name, bars))

    def invent(self, key: Key, meter: Meter, bars: int) -> Sketch:
        """Open a melody composed from nothing but a key, a metre and a length."""
        return self.open(self._composer.invent(self.sketch, key, meter, bars))

    def edit(self, action: str, change: Callable[[Melody], Melody]) -> Sketch:
        """Change the melody, as with the functions of `descant_engine.music.editing`."""
        return self._change(action, lambda sketch: sketch.with_melody(change(sketch.melody)))

    def lock_only(self, notes: Iterable[int]) -> Sketch:
        """Lock these notes against the sampler, and free the rest."""
        locks = tuple(sorted(set(notes)))
        return self._change("change the locks", lambda sketch: sketch.with_settings(locks=locks))

    def set(self, typed: Mapping[str, str]) -> Sketch:
        """Change settings, given as a user types them: `{"range": "C4-G5", "in-key": "on"}`."""
        if model := setting_text.granted(self.sketch, typed).model if "model" in typed else None:
            typed = {**typed, "model": self._models.entry(model).name}
        action = f"set {next(iter(typed))}" if len(typed) == 1 else "change the settings"
        return self._change(action, lambda sketch: setting_text.granted(sketch, typed))

    def undo(self) -> str:
        """Returns the action that was undone."""
        self.sampler.pause()
        return self.book.undo()

    def redo(self) -> str:
        """Returns the action that was redone."""
        self.sampler.pause()
        return self.book.redo()

    def compare(self, models: Sequence[str]) -> Comparison:
        """A chain for each model, from the current melody and with its locks and settings."""
        self.sampler.pause()
        names = [self._models.entry(model).name for model in models]
        return Comparison(self.book, self.sampler, self._composer, names, self._progress)

    def _change(self, action: str, change: Callable[[Sketch], Sketch]) -> Sketch:
        before = self.sketch
        with self.book.lock:
            self.sampler.pause()
            with self._store.write():
                before = self.sketch
                after = change(before)
                if _differ(after, before):
                    self.book.add(after, action)
        return self.sketch


def _differ(one: Sketch, other: Sketch) -> bool:
    ours, theirs = ((s.melody.name, s.settings, s.model, s.seed) for s in (one, other))
    return ours != theirs or not same_music(one.melody, other.melody)

"""The current melody, its locks and settings, and their history."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from descant_engine.inference import Choices
from descant_engine.model.systems import LISTENER, SHIPPED, SYSTEMS
from descant_engine.music import Melody
from descant_engine.music.editing import counterparts
from descant_engine.progress import Progress
from descant_sessions.accompaniments import Accompaniments, same_music
from descant_sessions.melodies import Melodies
from descant_sessions.preferences import Preferences
from descant_sessions.quick_ratings import QuickRatings
from descant_sessions.saved import SavedMelodies
from descant_sessions.store import Store
from descant_sessions.stored_models import StoredModels
from descant_sessions.studio import setting_text
from descant_sessions.studio.advice import Advice
from descant_sessions.studio.bar_editor import BarEditor
from descant_sessions.studio.chord_editor import ChordEditor
from descant_sessions.studio.comparison import Comparison
from descant_sessions.studio.sampler import Sampler
from descant_sessions.studio.sketch import Sketch, Sketchbook
from descant_sessions.studio.sketch_composer import SketchComposer
from descant_sessions.studio.variants import Variants

if TYPE_CHECKING:
    from descant_engine.compose.invention import Brief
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
        self.bars = BarEditor(self.book, Preferences(store), melodies, self._change)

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
        return self._open(melody, choices, source, lambda sketch: sketch)

    def _open(
        self,
        melody: str | Melody,
        choices: Choices | None,
        source: str,
        adjust: Callable[[Sketch], Sketch],
    ) -> Sketch:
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
                if before.melody.is_descant != found.is_descant:
                    carried = carried.with_settings(locks=(), compass=None, form=None)
                sketch = replace(carried.with_melody(found), variant=variant)
                if related and before.action.startswith("go to"):
                    # A walk through the variants is one thing to undo.
                    self.book.discard(before)
            self.book.add(
                adjust(sketch), f"{'go to' if before and related else 'open'} {found.name}"
            )
        return self.sketch

    def extend(self, bars: int, form: str | None = None, chords: str | None = None) -> Sketch:
        """Continue the current melody for some more bars, as a new variant."""
        name = self.variants.keep()
        return self.open(self._composer.extend(self.sketch, name, bars, form, chords))

    def invent(self, brief: "Brief", model: str | None = None, form: str | None = None) -> Sketch:
        """Open a whole new tune. Its variants will be in the same style."""
        name = self._composer.invent(self.sketch, brief, model, form)
        chosen = model if model == self.sketch.model or model not in SHIPPED else None
        return self._open(name, None, "", lambda sketch: replace(sketch, model=chosen))

    def descant(self, below: bool = False, compass: str = "", free_rhythm: bool = False) -> Sketch:
        """Open a second line for the current tune, in a range such as `G4-A5`."""
        self.variants.keep()
        typed = {"range": compass, "vary": "both" * free_rhythm}
        asked = setting_text.granted(self.sketch.with_settings(locks=(), form=None), typed)
        own = {"locks": (), "compass": asked.settings.compass, "vary": "pitch"}
        name = self._composer.descant(asked, below)
        return self._open(name, None, "", lambda sketch: sketch.with_settings(**own))

    def edit(self, action: str, change: Callable[[Melody], Melody]) -> Sketch:
        """Change the melody, as with the functions of `descant_engine.music.editing`."""
        return self._change(action, lambda sketch: sketch.with_melody(change(sketch.melody)))

    def lock_only(self, notes: Iterable[int]) -> Sketch:
        """Lock these notes against the sampler, and free the rest."""
        wanted, seen = set(notes), self.sketch

        def locking(sketch: Sketch) -> Sketch:
            # A run that varies the rhythm may have renumbered those that were locked already.
            old = wanted & set(seen.settings.locks)
            locks = {*counterparts(sorted(old), seen.melody, sketch.melody), *wanted - old}
            return sketch.with_settings(locks=tuple(sorted(locks & {*range(len(sketch.melody))})))

        return self._change("change the locks", locking)

    def styles(self) -> list[str]:
        """The models that compose: the built-in styles, the user's own, and then A to E."""
        names = (entry.name for entry in self._models.entries() if entry.name != LISTENER)
        return sorted(names, key=lambda name: name in SYSTEMS)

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

"""The current melody, its locks and settings, and their history."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from descant_engine.inference import Choices
from descant_engine.music import Key, Melody, Meter
from descant_sessions.accompaniments import same_music
from descant_sessions.studio import setting_text
from descant_sessions.studio.advice import Advice
from descant_sessions.studio.comparison import Comparison
from descant_sessions.studio.sampler import Sampler
from descant_sessions.studio.sketch import Sketch, Sketchbook
from descant_sessions.studio.variants import Variants

if TYPE_CHECKING:
    from descant_sessions.session import Session

FIRST_MELODY = "chorales/bwv359"


class Studio:
    """Each change is stored as it is made, and can be undone. Notes are counted from 0."""

    def __init__(self, session: "Session") -> None:
        self._session = session
        self.lock = threading.RLock()
        """Held while one sketch becomes the next, and never for long."""
        self.book = Sketchbook(session.store, session._accompaniments, session._saved)
        self.sampler = Sampler(session, self)
        self.variants = Variants(session, self)
        self.advice = Advice(session, self)

    @property
    def sketch(self) -> Sketch:
        """The work as it stands. A new session starts on a chorale."""
        return self.book.current() or self.open(FIRST_MELODY)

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
        found = self._session.melodies.find(melody, choices)
        if not variant and os.path.isfile(source):  # noqa: PTH113
            source = str(Path(source).resolve())
        self.sampler.pause()
        if self.book.current():
            variants.keep()
        with self.lock, self._session.store.write():
            variant = variant or variants.add_root(
                found, source or None, choices.part if choices else None
            )
            sketch, before = Sketch(found, variant), self.book.current()
            if before:
                related = variants.related(before, sketch)
                carried = before if related else before.wishing(locks=(), form=None)
                sketch = replace(carried.holding(found), variant=variant)
                if related and before.action.startswith("go to"):
                    # A walk through the variants is one thing to undo.
                    self.book.discard(before)
            self.book.add(sketch, f"{'go to' if before and related else 'open'} {found.name}")
        return self.sketch

    def extend(self, bars: int) -> Sketch:
        """Continue the current melody for some more bars, as a new variant."""
        name, sketch = self.variants.keep(), self.sketch
        self.advice.model(sketch)
        settings = replace(sketch.settings, form=None)
        (made,) = self._session.composer.extend(name, bars, sketch.model, settings, sketch.seed)
        return self.open(made.melody.name)

    def invent(self, key: Key, meter: Meter, bars: int) -> Sketch:
        """Open a melody composed from nothing but a key, a metre and a length."""
        sketch, composer = self.sketch, self._session.composer
        self.advice.model(sketch)
        (made,) = composer.invent(key, meter, bars, sketch.model, sketch.settings, sketch.seed)
        return self.open(made.melody.name)

    def edit(self, action: str, change: Callable[[Melody], Melody]) -> Sketch:
        """Change the melody, as with the functions of `descant_engine.music.editing`."""
        return self._change(action, lambda sketch: sketch.holding(change(sketch.melody)))

    def lock_only(self, notes: Iterable[int]) -> Sketch:
        """Lock these notes against the sampler, and free the rest."""
        locks = tuple(sorted(set(notes)))
        return self._change("change the locks", lambda sketch: sketch.wishing(locks=locks))

    def set(self, typed: Mapping[str, str]) -> Sketch:
        """Change settings, given as a user types them: `{"range": "C4-G5", "in-key": "on"}`."""
        if model := setting_text.granted(self.sketch, typed).model if "model" in typed else None:
            typed = {**typed, "model": self._session.models.entry(model).name}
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
        names = [self._session.models.entry(model).name for model in models]
        return Comparison(self, names, self._session.progress)

    def _change(self, action: str, change: Callable[[Sketch], Sketch]) -> Sketch:
        before = self.sketch
        with self.lock:
            self.sampler.pause()
            with self._session.store.write():
                before = self.sketch
                after = change(before)
                if _differ(after, before):
                    self.book.add(after, action)
        return self.sketch


def _differ(one: Sketch, other: Sketch) -> bool:
    ours, theirs = ((s.melody.name, s.settings, s.model, s.seed) for s in (one, other))
    return ours != theirs or not same_music(one.melody, other.melody)

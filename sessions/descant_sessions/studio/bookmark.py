"""Where a chain began and how far it has got, as a sketch stores it."""

from base64 import b64decode, b64encode
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from descant_engine.compose.settings import Settings
from descant_engine.compose.step import Checkpoint
from descant_engine.music import Melody
from descant_engine.music.bars import ticks
from descant_engine.music.editing import same_stretch
from descant_engine.music.notes import COLUMNS
from descant_engine.music.selection import runs
from descant_sessions.damage import decoding, require
from descant_sessions.note_columns import pack_notes, unpack_notes
from descant_sessions.packing import pack, unpack
from descant_sessions.store import Row

QUICK_REPLAY = {"metropolis": 1000, "block": 250, "gibbs": 350}
"""A shorter chain is played again from its start, so that its traces are whole."""


@dataclass(frozen=True)
class Bookmark:
    """Enough to bring a chain back, since a seed always gives the same steps."""

    pitches: list[int]
    """The melody that it began from."""
    variant: int | None
    seed: int
    only: list[int]
    """The notes that it resamples; empty for all that are not locked."""
    iteration: int = 0
    base: Row | None = None
    """Where the rhythm varies: the packed melody that it began from, and that one's `locks`."""
    checkpoint: Row | None = None
    """A recent state of a long chain, which spares playing all of it again."""

    def varying_rhythm(self, base: Melody, settings: Settings) -> Self:
        packed = pack(base) | {"notes": _notes_text(base), "locks": list(settings.locks)}
        return replace(self, base=packed)

    def at(self, iteration: int, mark: Checkpoint, sampler: str | None) -> Self:
        if mark.iteration < QUICK_REPLAY.get(str(sampler), 1000):
            return replace(self, iteration=iteration, checkpoint=None)
        melody = _notes_text(mark.melody) if self.base else mark.melody.pitches.tolist()
        arrays = {"melody": melody, "outcomes": mark.outcomes.tolist()}
        return replace(self, iteration=iteration, checkpoint=mark._asdict() | arrays)

    def mark(self, base: Melody) -> Checkpoint | None:
        if not self.checkpoint:
            return None
        with decoding("The current melody"):
            mark = Checkpoint(**self.checkpoint)
            outcomes, notes = np.array(mark.outcomes, int), self.checkpoint["melody"]
            require(outcomes.shape == (2, len(base)))
            if self.base:
                melody = _in_bars_of(base, notes)
            else:
                require(np.shape(notes) == (len(base),))
                melody = base.with_pitches(notes)
            return mark._replace(melody=melody, outcomes=outcomes) if melody else None

    def selection(self, melody: Melody) -> list[int]:
        """`only`, as the notes are numbered now that their rhythm may have changed."""
        if not self.base:
            return self.only
        base = self.start(melody, Settings())[0]
        return [note for run in runs(self.only) for note in same_stretch(run, base, melody)]

    def start(self, melody: Melody, settings: Settings) -> tuple[Melody, Settings]:
        """The chain's base and settings, from those that it has led to."""
        settings = replace(settings, only=tuple(self.only))
        if not self.base:
            return melody.with_pitches(self.pitches), settings
        with decoding("The current melody"):
            (base,) = unpack([self.base | {"notes": b64decode(self.base["notes"])}])
            settings = replace(settings, locks=tuple(map(int, self.base["locks"])))
        return replace(melody, **{name: getattr(base, name) for name in COLUMNS}), settings


def _notes_text(melody: Melody) -> str:
    return b64encode(pack_notes(melody)).decode()


def _in_bars_of(base: Melody, notes: str) -> Melody | None:
    """Compiled code looks each note's bar up unchecked, so none may lie outside the base's."""
    (columns,) = unpack_notes([b64decode(notes)], in_order=True)
    melody = Melody(base.name, **columns, timeline=base.timeline)
    lines = base.bars.lines(base.end)
    end = lines[-1] + base.bars.meter_at(lines[-1]).bar
    return melody if ticks(melody.end) <= ticks(end) else None

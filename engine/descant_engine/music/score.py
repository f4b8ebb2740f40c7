"""A piece in parts, as every reader gives it and every writer takes it."""

from dataclasses import KW_ONLY, dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from descant_engine.music.bars import Bars, snap, ticks
from descant_engine.music.key import Key
from descant_engine.music.notes import Notes
from descant_engine.music.timeline import Timeline


class Header(NamedTuple):
    """The text that is printed around the music."""

    title: str = ""
    credits: tuple[tuple[str, str], ...] = ()
    """Each role with its text: `composer`, `lyricist`, `arranger`, `rights`, `source` ..."""
    verses: tuple[str, ...] = ()
    """Lines of words that stand after the music, under no notes."""


class Instrument(NamedTuple):
    """How a MIDI file, or a score's playback settings, has a part played. Numbers are from 0."""

    program: int | None = None
    channel: int | None = None
    events: tuple[tuple[float, bytes], ...] = ()
    """The MIDI messages other than notes, such as controllers and markers, with their onsets."""


@dataclass(frozen=True, eq=False)
class Part(Notes):
    """Every note of one part, chords included, by onset and then from the top down."""

    _: KW_ONLY
    instrument: Instrument = Instrument()  # noqa: RUF009

    def spliced(self, spans: list[tuple[float, float]]) -> Self:
        """The instrument's events go with the notes. Any after the last stretch follow it."""
        events, moved, now = self.instrument.events, list[tuple[float, bytes]](), 0.0
        onsets = ticks([onset for onset, _ in events])
        for start, end in [*spans[:-1], (spans[-1][0], None)]:
            stop = None if end is None else np.searchsorted(onsets, ticks(end))
            within = events[np.searchsorted(onsets, ticks(start)) : stop]
            moved += [(float(snap(now + onset - start)), message) for onset, message in within]
            now += (end or start) - start
        instrument = self.instrument._replace(events=tuple(moved))
        return replace(super().spliced(spans), instrument=instrument)


@dataclass(frozen=True, eq=False)
class Score:
    name: str
    parts: tuple[Part, ...]
    """From the top down. A staff of rests or drums keeps its place, with no notes."""
    timeline: Timeline = field(default_factory=Timeline)
    header: Header = Header()  # noqa: RUF009
    unpitched: tuple[Part, ...] = ()
    """Drums, and MIDI tracks with no notes. They are played and written, and never analysed."""
    _: KW_ONLY
    keyed: bool = False
    """Whether the file states both tonic and mode. If not, the timeline's key is a default."""
    hinted: tuple[float, ...] = ()
    """The onsets of later keys that are only a signature. The timeline has them as major."""
    signature: int | None = None
    """A hint at the key: the sharps of a signature that came with no mode."""
    likely_key: Key | None = None
    """Another hint: a key that may only be a program's or a format's default."""
    metered: bool = True
    """False where the file gives no metre, so that the timeline's is a default."""
    performed: bool = False
    """Times are as played, so they may be off any grid."""
    verbatim: bool = False
    """A note table, or a file that Descant wrote: nothing in it needs tidying."""
    number: int | None = None
    """Its own number in a file of many, as ABC's X: gives it."""
    remarks: tuple[str, ...] = ()
    """What the reader left out or repaired."""

    @property
    def bars(self) -> Bars:
        return self.timeline.bars

    @property
    def key(self) -> Key | None:
        """The opening key, if the file states it."""
        return self.timeline.keys[0][1] if self.keyed else None

    @property
    def end(self) -> float:
        return max((part.end for part in (*self.parts, *self.unpitched)), default=0.0)

    def played_out(self) -> Self:
        """With every repeat written in full."""
        if not self.timeline.repeats:
            return self
        spans = self.timeline.playing_order(self.end)
        parts, unpitched = (
            tuple(part.spliced(spans) for part in kind) for kind in (self.parts, self.unpitched)
        )
        timeline = self.timeline.spliced(spans)
        return replace(self, parts=parts, unpitched=unpitched, timeline=timeline)

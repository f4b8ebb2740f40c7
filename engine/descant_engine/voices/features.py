"""What the learned method knows of each note.

Only pitches and times are read: no part names, metre or dynamics. The weights refer to features
by position, so any change here calls for training again.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.voices.measures import complexity
from descant_engine.voices.notes import TopNotes
from descant_engine.voices.texture import Groups, Span, Texture

Table = NDArray[np.float32]
"""A row for each feature and a column for each note."""

# All in milliseconds.
MOTIF, PHRASE = 900, 2500
BREATH, LONG_REST = 400, 30_000
ENTROPIES = ("CD", 2000), ("CD", 6000), ("C", 3000), ("D", 4000), ("ID", 4000)


def features(notes: TopNotes) -> Table:
    # Rounding keeps the noise of long sums from tipping a tie.
    return np.array([np.round(row, 4).astype(np.float32) for row in _Listener(notes).features()])


class _Listener:
    def __init__(self, notes: TopNotes) -> None:
        self.notes, self.texture = notes, Texture(notes)
        neighbour, moments, pitches = self.texture.neighbour, self.texture.moments, notes.pitches
        self.interval = pitches - neighbour(pitches, -1, edge=-99)
        self.length = np.log2(notes.seconds)
        self.rest = np.clip(notes.starts - neighbour(notes.stops, -1, -LONG_REST), 0, LONG_REST)
        self.top = np.fmax.reduce(self.texture.sounding, axis=0)[moments]
        self.parts_sounding = np.isfinite(self.texture.sounding).sum(axis=0)[moments]

        gap = np.maximum(neighbour(notes.onsets, 1) - notes.onsets, 1 / 64)
        pace = np.rint(5 * np.log2(gap))
        rhythm = pace, neighbour(pace, -1)
        # Major and minor forms of an interval count alike, so a theme is known on any degree.
        shape = np.sign(self.interval) * np.minimum((np.abs(self.interval) + 1) // 2, 6)
        shapes = (neighbour(shape, step) for step in (-1, 0, 1, 2))
        leaving = neighbour(self.interval, 1, edge=99)
        self.part, self.moment = Groups(notes.parts), Groups(moments)
        self.doubling = Groups(moments, pitches % 12, self.interval % 12, leaving % 12, pace)
        self.in_step = Groups(moments, *rhythm)
        self.motif = Groups(*shapes, *rhythm, neighbour(pace, 1))
        self.phrase = Groups(notes.parts, np.cumsum(self.rest > BREATH))

    def features(self) -> Iterator[Floats]:
        texture, line, role = self.texture, self._line(), self._role()
        near, far = Span(texture, MOTIF, MOTIF), Span(texture, PHRASE, PHRASE)
        yield from role.values()
        for trait in (line | role).values():
            yield texture.at_notes(near.mean(trait))
            yield from texture.against_others(far.mean(trait))
        for trait in (*line.values(), *(role[name] for name in ("top", "bass", "unison", "over"))):
            yield self.part.mean(trait)
        for trait in line["pitch"], line["step"], line["length"], line["varied"], role["top"]:
            whole = self.part.mean(trait)
            yield whole - whole.max()
        for trait in line["step"], line["repeat"], role["under"], role["buried"], role["in step"]:
            yield self.phrase.mean(trait)
        for span in near, far:
            yield from texture.against_others(np.log(span.count))
            yield from texture.against_others(np.log1p(span.count * span.mean(self.interval != 0)))
        yield from self._entries()
        yield from self._complexity()
        yield from self._standing(np.ones(len(self.notes)))
        yield from self._standing(role["top"] * (self.interval != 0))
        yield self.length
        yield self.parts_sounding / len(self.notes.voices)
        yield np.log2(self.parts_sounding)

    def _line(self) -> dict[str, Floats]:
        """How a voice moves, taken alone."""
        notes, neighbour, size = self.notes, self.texture.neighbour, np.abs(self.interval)
        return _as_floats(
            {
                "pitch": notes.pitches,
                "step": (size > 0) & (size < 3),
                "repeat": size == 0,
                "leap": (size > 4) & (size < 40),
                "rocking": notes.pitches == neighbour(notes.pitches, -2),
                "length": self.length,
                "varied": np.abs(self.length - neighbour(self.length, -1)) > 0.2,
                "detached": neighbour(self.rest, 1, LONG_REST) > 60,
                "chord": notes.chord_sizes > 1,
            }
        )

    def _role(self) -> dict[str, Floats]:
        """Where a note lies in the texture, who plays with it, and where else its motif is."""
        notes, moments, sounding = self.notes, self.texture.moments, self.texture.sounding
        bass = np.fmin.reduce(sounding, axis=0)[moments]
        buried = self.top - self.doubling.max(notes.pitches)
        return _as_floats(
            {
                "top": notes.pitches == self.top,
                "under": self.top - notes.pitches,
                "over": (sounding[:, moments] > notes.pitches).sum(axis=0) / self.parts_sounding,
                "bass": self.doubling.max(notes.pitches == bass),
                "buried": buried,
                "unison": Groups(moments, notes.pitches).size,
                "doubled": self.doubling.size,
                "doubled share": self.doubling.size / self.moment.size,
                "under doubling": self.doubling.max(notes.pitches) - notes.pitches,
                "in step": self.in_step.size / self.parts_sounding,
                "under in step": self.in_step.max(notes.pitches) - notes.pitches,
                "motif heard": np.log(self.motif.distinct(moments)),
                "motif shared": self.motif.distinct(notes.parts) / len(notes.voices),
                "motif on top": self.motif.mean(buried == 0),
            }
        )

    def _entries(self) -> Iterator[Floats]:
        """A voice draws the ear as it comes in, above all when it comes in alone."""
        notes = self.notes
        together = Groups(self.texture.moments, self.rest > BREATH).size
        for stretch in self.phrase, Groups(notes.parts, np.cumsum(self.rest > PHRASE)):
            since = notes.starts + stretch.max(-notes.starts)
            yield np.log1p(since)
            yield np.log1p(stretch.max(notes.stops) - notes.starts)
            yield np.log(stretch.size)
            yield np.log1p(stretch.max(self.rest * (since == 0)))
            yield stretch.max(together * (since == 0))

    def _complexity(self) -> Iterator[Floats]:
        for measure, length in ENTROPIES:
            grid = complexity(self.notes, measure, self.texture.times - length // 2, length).T
            own, lead, over_mean = self.texture.against_others(grid)
            yield from (own, lead, over_mean)
            if (measure, length) == ENTROPIES[0]:
                yield from self._standing(lead > -0.05)

    def _standing(self, merit: Floats | Bools) -> Iterator[Floats]:
        """A part's total over the piece: beside all parts, those playing now, and its doublers."""
        total = self.part.sum(merit)
        share = total / max(total.max(), 1)
        yield from (share, share - self.moment.max(share), share - self.doubling.max(share))


def _as_floats(traits: dict[str, Floats | Ints | Bools]) -> dict[str, Floats]:
    return {name: values.astype(np.float64) for name, values in traits.items()}

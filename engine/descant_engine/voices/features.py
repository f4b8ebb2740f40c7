"""What the learned method knows of each note.

Only pitches and times are read: no part names, metre or dynamics. The weights refer to features
by position, so any change here calls for training again.
"""

from collections.abc import Iterator

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.voices.ensemble import Singles
from descant_engine.voices.measures import complexity
from descant_engine.voices.texture import Groups, Neighbourhood, Texture
from descant_engine.voices.top_notes import TopNotes

# All in milliseconds.
MOTIF, PHRASE, PASSAGE = 900, 2500, 10_000
BREATH, LONG_REST = 400, 30_000
ENTROPIES = ("CD", 2000), ("CD", 6000), ("C", 3000), ("D", 4000), ("ID", 4000)

THEMES = 4, 8
"""The lengths, in notes, of the figures that are traced through a piece."""


class NoteFeatures:
    def __init__(self, notes: TopNotes) -> None:
        self.notes, self.texture = notes, Texture(notes)
        neighbour, moments, pitches = self.texture.neighbour, self.texture.moments, notes.pitches
        self.interval = pitches - neighbour(pitches, -1, edge=-99)
        self.length = np.log2(notes.seconds)
        self.rest = np.clip(notes.starts - neighbour(notes.stops, -1, -LONG_REST), 0, LONG_REST)
        self.top = np.fmax.reduce(self.texture.sounding, axis=0)[moments]
        self.parts_sounding = np.isfinite(self.texture.sounding).sum(axis=0)[moments]

        gap = np.maximum(neighbour(notes.onsets, 1) - notes.onsets, 1 / 64)
        self.pace = pace = np.rint(5 * np.log2(gap))
        rhythm = pace, neighbour(pace, -1)
        # Major and minor forms of an interval count alike, so a theme is known on any degree.
        self.shape = np.sign(self.interval) * np.minimum((np.abs(self.interval) + 1) // 2, 6)
        shapes = (neighbour(self.shape, step) for step in (-1, 0, 1, 2))
        leaving = neighbour(self.interval, 1, edge=99)
        self.part, self.moment = Groups(notes.parts), Groups(moments)
        self.doubling = Groups(moments, pitches % 12, self.interval % 12, leaving % 12, pace)
        self.in_step = Groups(moments, *rhythm)
        self.motif = Groups(*shapes, *rhythm, neighbour(pace, 1))
        self.phrase = Groups(notes.parts, np.cumsum(self.rest > BREATH))
        self.line = self._line()

    def table(self) -> Singles:
        """A row for each feature and a column for each note."""
        return np.array([row.astype(np.float32) for row in self._features()])

    def _features(self) -> Iterator[Floats]:
        texture, line, role = self.texture, self.line, self._role()
        near, far = Neighbourhood(texture, MOTIF, MOTIF), Neighbourhood(texture, PHRASE, PHRASE)
        yield from (line | role).values()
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
        for around in near, far:
            yield from texture.against_others(np.log(around.count))
            yield from texture.against_others(
                np.log1p(around.count * around.mean(self.interval != 0))
            )
        yield from self._entries()
        yield from self._newcomers()
        yield from self._themes(Neighbourhood(texture, 1500, 1500), on_top=role["buried"] == 0)
        yield from self._complexity()
        yield from self._standing(np.ones(len(self.notes)))
        yield from self._standing(role["top"] * (self.interval != 0))
        yield from self._detail()
        yield from self._compass(far, role)
        yield from self._changes(role)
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

    def _detail(self) -> Iterator[Floats]:
        """The note beside the one before, the one after, and those that start with it."""
        neighbour, length = self.texture.neighbour, self.length
        for trait in np.minimum(np.abs(self.interval), 13), np.log1p(self.rest):
            yield from (trait, neighbour(trait, 1, edge=trait.max()))
        for other in neighbour(length, -1), neighbour(length, 1), self.moment.mean(length):
            yield length - other
        yield length - length.mean()
        yield self.moment.size / self.parts_sounding
        yield self.moment.distinct(self.doubling.ids)

    def _compass(self, around: Neighbourhood, role: dict[str, Floats]) -> Iterator[Floats]:
        """A part's range and how much it plays, which tell a singer from an instrument."""
        notes, part, pitches = self.notes, self.part, self.notes.pitches
        highest, lowest = part.max(pitches), -part.max(-pitches)
        above = pitches - part.mean(pitches)
        spread = np.sqrt(part.mean(above**2))
        yield from (highest, lowest, highest - lowest, self.doubling.max(lowest - highest), spread)
        yield above / (spread + 1)
        yield from self.texture.against_others(around.mean(above / (spread + 1)))
        yield 1000 * part.sum(notes.seconds) / notes.stops.max()
        yield np.log1p(-part.max(-notes.starts) / 1000)
        yield from map(
            part.mean, (np.abs(self.interval) > 12, role["doubled"] == 1, role["in step"])
        )
        stepwise, single = part.mean(self.line["step"]) > 0.4, part.max(notes.chord_sizes) == 1
        sung = (highest - lowest <= 24) & stepwise & single
        yield from (sung.astype(np.float64), self.doubling.max(sung), self.moment.max(sung))

    def _changes(self, role: dict[str, Floats]) -> Iterator[Floats]:
        """What a voice has just done, what it does next, and how new that is."""
        at_notes, line = self.texture.at_notes, self.line
        past, coming, passage = (
            Neighbourhood(self.texture, *reach) for reach in ((2000, 0), (0, 2000), (PASSAGE, 0))
        )
        traits = [line[name] for name in ("step", "repeat", "length", "pitch")]
        for trait in *traits, role["top"], role["buried"] == 0, role["in step"], role["doubled"]:
            before, after, usual = (
                at_notes(around.mean(trait)) for around in (past, coming, passage)
            )
            yield from (before, after, after - usual)
        for around in past, passage:
            yield np.log(at_notes(coming.count) / at_notes(around.count))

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

    def _newcomers(self) -> Iterator[Floats]:
        """In a fugue, the voice that came in last has the subject."""
        notes, texture = self.notes, self.texture
        for rest in BREATH, 4 * BREATH:
            entered = -Groups(notes.parts, np.cumsum(self.rest > rest)).max(-notes.starts)
            freshness = -np.log(500 + texture.times - texture.held(entered))
            _, lead, over_mean = texture.against_others(freshness)
            yield from (lead, over_mean, self.doubling.max(lead))
            yield self.doubling.max(np.log1p(notes.starts - entered))

    def _themes(self, around: Neighbourhood, on_top: Bools) -> Iterator[Floats]:
        """How the figures that a note belongs to are used elsewhere in the piece."""
        notes, texture, neighbour = self.notes, self.texture, self.texture.neighbour
        classes = np.nan_to_num(2 ** (texture.sounding % 12)).astype(np.int64)
        harmony = np.bitwise_count(np.bitwise_or.reduce(classes))[texture.moments]
        fullness = texture.at_notes(around.mean(harmony))
        yield fullness
        for length in THEMES:
            shapes = [neighbour(self.shape, step) for step in range(1, length)]
            theme = Groups(*shapes, *(neighbour(self.pace, step) for step in range(length - 1)))
            heard, times = theme.distinct(texture.moments), Groups(theme.ids, texture.moments).size
            uses = (
                np.log(heard),
                np.log(theme.distinct(notes.pitches % 12)),  # On how many degrees.
                np.log1p(theme.sum((self.rest > BREATH) / times)),  # How often as an entry.
                theme.mean(on_top) * (heard > 1.5),
                fullness + theme.max(-fullness),  # How much barer it has been heard.
                (1 + theme.max(-notes.starts) / notes.stops.max()) * (heard > 1.5),  # How early.
            )
            # A scale or a repeated note is nobody's theme.
            shaped = np.ptp(shapes, axis=0) > 0
            for use in uses:
                within = np.max([neighbour(use * shaped, -back) for back in range(length)], axis=0)
                yield within
                yield from texture.against_others(around.mean(within))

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

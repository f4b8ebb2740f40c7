"""Every way to harmonise one melody, and the choice of some."""

from collections.abc import Collection, Iterator

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.harmony import crf
from descant_engine.harmony.beat_features import beat_features, block
from descant_engine.harmony.beats import DOWNBEAT, Beats
from descant_engine.harmony.chord_network import Weights, forward
from descant_engine.harmony.vocabulary import (
    SAME_TRIAD,
    STATES,
    TONES,
    UNKNOWN,
    chord_of,
    least_risky_path,
    states_at,
)
from descant_engine.music import TICKS, Changes, Chord, Melody, in_force, ticks

LEAST_DIFFERENCE = 0.15
"""The share of the free beats at which an alternative should differ from each earlier sequence."""
NOVELTY_REWARDS = 0.3 * 1.4 ** np.arange(12)
"""In nats a beat, tried in turn until the alternative is different enough."""
FIT_REWARD = 1.0
"""For each nat of that, what an alternative gains by holding the tune's notes."""


class ChordLattice:
    def __init__(self, melody: Melody, weights: Weights, pickups: bool) -> None:
        self.melody, self.timeline = melody, melody.timeline
        self.beats = beats = Beats.of(melody.bars, melody.end)
        self.features = beat_features(melody, beats)
        self.field = forward(weights, self.features[:, None])[0]
        self.keys = [self.timeline.keys[at][1] for at in in_force(self.timeline.keys, beats.onsets)]
        self.start = _first_change(melody, beats, pickups)
        self.span = beats.during(self.start, melody.end)

    def sequences(self, locked: Collection[float], seed: int) -> Iterator[Changes[Chord]]:
        """The best, and then others by diverse M-best decoding (Batra and others, 2012)."""
        onsets = ticks([onset for onset, _ in self.timeline.chords])
        # The last is for the time before the first chord.
        locks = np.append(np.isin(onsets, ticks(list(locked))), False)
        fixed = locks[in_force(self.timeline.chords, self.beats.middles)]
        field = self._given(fixed, self.span)
        paths = [least_risky_path(field)]
        found = [self._chords(paths[0], locks)]
        yield found[0]

        free, random = ~fixed[self.span], np.random.default_rng(seed)
        # The last chord stays, unless nothing else can change.
        before_end = self.beats.edges[1:][self.span] <= self.melody.onsets[-1]
        free &= before_end if (free & before_end).any() else True
        fits = self.features[self.span, block("beat")] ** 2 @ np.ceil(TONES).T
        while free.any():
            used = np.sqrt(np.sum([SAME_TRIAD[path] for path in paths], axis=0))
            gains = (FIT_REWARD * fits - used) * (free * self._by_bar(random))[:, None]
            fresh = None
            for reward in NOVELTY_REWARDS:
                states = field.states + (reward * gains[:, None]).astype(np.float32)
                path = crf.best_path(field._replace(states=states))
                difference = min(np.mean(~SAME_TRIAD[path, old][free]) for old in paths)
                if difference and (chords := self._chords(path, locks)) not in found:
                    fresh = path, chords
                    if difference >= LEAST_DIFFERENCE:
                        break
            if fresh is None:
                return
            paths.append(fresh[0])
            found.append(fresh[1])
            yield fresh[1]

    def ranked(self, onset: float) -> list[tuple[Chord, float]]:
        """For a chord that would last until the next. Before any chord, for that beat alone."""
        beats, chords = self.beats, self.timeline.chords
        first, index = int(beats.containing(onset)), int(in_force(chords, onset))
        following = chords[index + 1][0] if index + 1 < len(chords) else self.melody.end
        stop = max(int(np.searchsorted(beats.middles, following)) * (index >= 0), first + 1)
        others = np.ones(len(beats), dtype=bool)
        others[first:stop] = False
        field = self._given(others, slice(None))
        # It is one chord throughout, so its beats become one.
        field.states[first] = field.states[first:stop].sum(axis=0)
        kept = np.r_[: first + 1, stop : len(beats)]
        field = field._replace(states=field.states[kept], holds=field.holds[kept])
        chances = crf.expectations(field)[0].states[first, 0].astype(float)
        return [
            (chord_of(state, self.keys[first]), float(chances[state] / chances.sum()))
            for state in np.argsort(-chances).tolist()
        ]

    def _given(self, fixed: Bools, span: slice) -> crf.Potentials:
        """The potentials, with these beats held to the melody's present chords."""
        present = states_at(self.timeline, self.beats.middles)
        fixed = fixed & (present != UNKNOWN)
        states = self.field.states.copy()
        states[fixed, 0] = crf.IMPOSSIBLE * (present[fixed, None] != np.arange(STATES))
        return self.field._replace(states=states[span], holds=self.field.holds[span])

    def _by_bar(self, random: np.random.Generator) -> Floats:
        """For each beat, how much a new chord is wanted. A bar that comes again gets the same."""
        bars = self.beats.bars[self.span].tolist()
        contents = dict.fromkeys(bars, b"")
        for bar, heard in zip(bars, self.features[self.span, block("beat")], strict=True):
            contents[bar] += heard.tobytes()
        draws = {content: random.uniform(0.3, 1.3) for content in contents.values()}
        return np.array([draws[contents[bar]] for bar in bars])

    def _chords(self, path: Ints, locks: Bools) -> Changes[Chord]:
        """The path as symbols, with each locked chord exactly as it is, for as long as it lasts."""
        present = self.timeline.chords
        onsets = ticks([onset for onset, _ in present])
        released = np.roll(locks, 1)[:-1] & (onsets < ticks(self.melody.end))
        beats = ticks(self.beats.onsets[self.span].clip(self.start))
        times = np.union1d(beats, onsets[locks[:-1] | released])
        steps = np.searchsorted(self.beats.middles[self.span], times / TICKS).clip(
            max=len(path) - 1
        )
        # A reader who jumps to a repeat or an ending needs to be told its chord.
        jumps = ticks([mark[0] for mark in (*self.timeline.repeats, *self.timeline.endings)])
        stated = np.isin(times, jumps) & np.isin(
            times, beats[self.beats.accents[self.span] == DOWNBEAT]
        )
        chords: list[tuple[float, Chord]] = []
        for at, (time, index) in enumerate(
            zip(times, in_force(present, times / TICKS), strict=True)
        ):
            if locks[index]:
                chords += [present[index]] if time == onsets[index] else []
                continue
            chord = chord_of(int(path[steps[at]]), self.keys[self.span.start + steps[at]])
            if stated[at] or not chords or chord != chords[-1][1]:
                chords.append((int(time) / TICKS, chord))
        return tuple(chords)


def _first_change(melody: Melody, beats: Beats, pickups: bool) -> float:
    """A tune that starts late in a bar has a pickup, even if that bar is filled out with rests."""
    first = int(beats.containing(melody.onsets[0]))
    downbeat, following = np.searchsorted(beats.bars, beats.bars[first] + np.arange(2))
    pickup = melody.bars.start > beats.onsets[downbeat] or 2 * first >= downbeat + following
    if not pickups and not pickup:
        first = downbeat
    elif not pickups and following < len(beats):
        first = following
    return max(float(beats.onsets[first]), melody.bars.start)

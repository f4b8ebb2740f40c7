"""Played times become written ones: onsets go on a grid, and articulation is taken out."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.formats.midi_timeline import DEFAULT_MIDI_TEMPO
from descant_engine.inference.articulation import NEAR, nearest, written_durations
from descant_engine.inference.attacks import Attacks
from descant_engine.inference.beats import USUAL_BEAT, Beat, follow_beat
from descant_engine.inference.choices import Choices
from descant_engine.inference.click import LAG, SAMPLE, Offset, find_offset, fit_grid
from descant_engine.inference.signatures import has_placeholder, possible_meters
from descant_engine.music import TICKS, Part, Score, snap, ticks
from descant_engine.music.accompaniment import mapped

LEAST_EVIDENCE, CERTAIN = 0.25, 15
"""Log odds that the grid must win over chance, for each note or in all, or there was no click."""
OFF_THE_BEAT = 0.55
"""If fewer of the beats than this are struck, the file's beat is in doubt."""
FEWEST_NOTES = 12


@dataclass(frozen=True)
class Timing:
    line: Part
    written: Floats
    """For each note that was played, its onset on the grid, even if it was left out."""
    description: str
    attacks: Attacks | None = None
    """Of all the parts, if they were played."""
    offset: Offset = Offset()  # noqa: RUF009
    beat: Beat | None = None
    """For those attacks, if the player did not follow the file's beat."""

    @property
    def anchors(self) -> Floats:
        """[written, played]: times that are the same moment."""
        if self.beat and self.attacks:
            kept = np.diff(self.beat.onsets, append=np.inf) > 0
            return np.array([self.beat.onsets[kept], self.attacks.times[kept]])
        return np.array([[0.0], [self.offset.quarters]])

    @property
    def speed(self) -> float:
        """The player's tempo over the file's."""
        written, played = np.ptp(self.anchors, axis=1)
        return float(written / played) if played else 1.0

    def in_writing(self, times: Floats) -> Floats:
        """Where the file's times fall in the written music."""
        return mapped(times, *self.anchors[::-1])


def quantise(line: Part, score: Score, choices: Choices) -> Timing:
    """Put one of a score's lines on the chosen grid, or on the grid that suits it best.

    Of notes that land together, the last is kept: the others were grace notes or slips.
    """
    timing, grid = Timing(line, line.onsets, ""), choices.grid
    if score.performed:
        timing = _find_beat(timing, score, choices)
    played = timing.in_writing(line.onsets)
    onsets = nearest(played, grid or (1 / 12, 1 / 8))
    exact = bool(np.abs(onsets - played).max() < NEAR) and not timing.beat
    if timing.beat and timing.attacks:
        onsets = timing.beat.onsets[timing.attacks.nearest(line.onsets)]
    elif not grid and not exact:
        onsets = fit_grid(played)[1]
        exact = bool(np.ptp(onsets - played) < NEAR)
    unmoved = exact and np.abs(onsets - line.onsets).max() < NEAR
    written = onsets = np.maximum.accumulate(onsets.clip(0))
    kept = np.diff(onsets, append=np.inf) > 1e-6
    line, onsets = line.take(kept), onsets[kept]
    durations = written_durations(line, onsets, timing.speed, exact, bool(grid))
    if grid:
        ends = np.maximum(nearest(onsets + durations, grid), onsets + min(grid))
        durations = np.minimum(ends - onsets, np.diff(onsets, append=np.inf))
    how = "exact" if unmoved else "played freely" if timing.beat else "rounded"
    if timing.offset.displaced and (late := timing.offset.quarters % 1):
        how = (
            f"on a beat {min(late, 1 - late):.2f} {'after' if late < 0.5 else 'before'} the file's"
        )
    return replace(
        timing,
        line=replace(line, onsets=snap(onsets), durations=snap(durations)),
        written=snap(written),
        description=f"{_name_grid(onsets, grid)}, {how}",
    )


def _find_beat(timing: Timing, score: Score, choices: Choices) -> Timing:
    """The file's own beat, one at a fixed offset from it, or the player's."""
    attacks = Attacks.of(score)
    offset = find_offset(attacks.times, attacks.stress(), has_placeholder(score))
    if attacks.times[0] - offset.quarters < -LAG:
        offset = offset._replace(quarters=offset.quarters - 1)
    unmoved = replace(timing, attacks=attacks)
    steady = replace(unmoved, offset=offset)
    if len(attacks) < FEWEST_NOTES:
        return steady
    # Either may show the click: a free tune over exact parts, or an exact tune over strumming.
    lines = timing.line.onsets, attacks.times
    fits = [
        fit_grid(times[:SAMPLE] - offset.quarters) for times in lines if len(times) >= FEWEST_NOTES
    ]
    clicked = any(odds >= min(LEAST_EVIDENCE * len(onsets), CERTAIN) for odds, onsets in fits)
    struck = max(_struck(onsets) for _, onsets in fits)
    on_ticks = np.abs(nearest(attacks.times, (1 / 12, 1 / 8)) - attacks.times).max() < NEAR
    if on_ticks or (clicked and struck >= OFF_THE_BEAT):
        return steady
    if choices.grid:
        return steady if clicked else unmoved
    tempo = score.timeline.tempo_at(attacks.times[0])
    # A single line's accents are mostly its long notes, which count once already as its rhythm.
    stress = attacks.stress(USUAL_BEAT * tempo / 60) * (1 + attacks.fullness) / 2
    beat = follow_beat(
        attacks.times * 60 / tempo,
        stress,
        possible_meters(score, choices.meter, ignored=True),
        None if tempo == DEFAULT_MIDI_TEMPO else 60 / tempo,
    )
    free = replace(unmoved, beat=beat)
    # Steady playing at another tempo can fit the file's too, as an unlikely run of tuplets.
    octaves = np.log2(free.speed)
    better = abs(octaves - round(octaves)) > 0.06 and _struck(beat.onsets) > struck + 0.3
    return free if better or not clicked else steady


def _struck(onsets: Floats) -> float:
    """Of the beats in which a note starts, the share that begin with one."""
    beats, offsets = np.divmod(np.unique(ticks(onsets)), TICKS)
    return float(np.count_nonzero(offsets == 0) / (np.count_nonzero(np.diff(beats)) + 1))


def _name_grid(onsets: Floats, grid: tuple[float, ...]) -> str:
    """As note values, such as `1/16 and 1/12`."""
    if not grid:
        parts = {Fraction(x).limit_denominator(48).denominator for x in np.unique(snap(onsets % 1))}
        finest = [n for n in sorted(parts) if not any(m % n == 0 for m in parts - {n})]
        grid = tuple(1 / n for n in finest)
    return " and ".join(str(Fraction(step / 4).limit_denominator(1000)) for step in grid)

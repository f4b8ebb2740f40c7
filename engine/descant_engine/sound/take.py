"""What is played on a keyboard against a click. Places are quarter notes from the first click."""

from dataclasses import dataclass

import numpy as np

from descant_engine.errors import DescantError
from descant_engine.music import Bars, Meter, Part, Score, Timeline
from descant_engine.sound.performance import TUNE, Performance, check_tempo

CLICK_BARS = 64
EARLY = 0.125
"""A first note this little before a barline was meant to fall on it."""
SILENT_BARS = 2
"""A rest of this length ends the take."""


def click(meter: Meter, tempo: float) -> Performance:
    """Short high notes on the pulse, with a higher one on each downbeat. Play it as a loop."""
    pulses = round(meter.bar / meter.pulse)
    counts = np.arange(CLICK_BARS * pulses)
    quarter = 60 / check_tempo(tempo)
    starts, down = counts * meter.pulse * quarter, counts % pulses == 0
    span = np.array([0, CLICK_BARS * meter.bar])
    notes = starts, starts + 0.02, np.where(down, 103, 96), np.where(down, 110, 85)
    return Performance(*notes, np.full(len(counts), TUNE), span * quarter, span)


@dataclass
class Press:
    pitch: int
    velocity: int
    down: float
    up: float | None = None


class KeyboardTake:
    def __init__(self, meter: Meter, tempo: float) -> None:
        self.meter, self.tempo = meter, tempo
        self.presses: list[Press] = []
        self._held: dict[int, Press] = {}

    def key(self, place: float, pitch: int, velocity: int) -> None:
        """A key goes down or, with velocity 0, comes up."""
        if earlier := self._held.pop(pitch, None):
            earlier.up = place
        if velocity:
            self._held[pitch] = Press(pitch, velocity, place)
            self.presses.append(self._held[pitch])

    def over(self, place: float) -> bool:
        """Whether something has been played, and then nothing for some bars."""
        ups = [place if press.up is None else press.up for press in self.presses]
        return place - max(ups, default=place) >= SILENT_BARS * self.meter.bar

    def score(self, name: str, place: float) -> Score:
        """The take up to `place`, as a MIDI file would give it, less any empty bars before it."""
        if not self.presses:
            raise DescantError("No notes were played, so nothing was saved.")
        pitches, velocities = np.array([(press.pitch, press.velocity) for press in self.presses]).T
        downs, ups = np.array([(p.down, place if p.up is None else p.up) for p in self.presses]).T
        waited = (downs[0] + EARLY) // self.meter.bar * self.meter.bar
        times = np.maximum(downs - waited, 0), np.maximum(ups - downs, 0.01)
        part = Part("Keyboard", *times, pitches, velocities=velocities).in_order()
        timeline = Timeline.of(Bars.of(self.meter), tempo=self.tempo)
        return Score(name, (part,), timeline, performed=True)

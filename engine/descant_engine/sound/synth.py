"""A piano-like tone from decaying partials, in stereo, a block at a time.

The partials are stretched as a stiff string's are, and the high ones die first. Each sounds on two
strings, slightly apart in pitch and decay, which gives a piano's beating and its long aftersound.
"""

import wave
from functools import cache
from io import BytesIO

import numpy as np
from numpy.typing import NDArray

from descant_engine.errors import DescantError
from descant_engine.progress import Progress, silently
from descant_engine.sound.performance import DRUMS, Performance

Samples = NDArray[np.float32]

RATE = 44100
LONGEST_WAV = 60
"""Minutes, at 10 MB each."""
RING = 6 * RATE
"""Frames for which a held note sounds."""
DAMPER = np.exp(np.linspace(0, -7, RATE // 4), dtype=np.float32)
"""How a note dies once its key is up."""
HAMMER_PLACE = 0.118
"""Where the string is struck. Partials with a node near here are weak."""


class Rendering:
    """The sound of a performance, read from start to finish. A piano has no drums."""

    def __init__(self, performance: Performance) -> None:
        performance = performance.take(np.flatnonzero(performance.channels != DRUMS))
        self._starts = np.rint(performance.starts * RATE).astype(np.int64)
        self._stops = np.rint(performance.stops * RATE).astype(np.int64)
        self._pitches = performance.pitches
        self._gains = 0.4 * (performance.velocities / 127) ** 1.6 / _thickness(performance) ** 0.5
        self._sounding: list[int] = []
        self._struck = 0
        self.frame = 0
        self.frames = round(performance.seconds * RATE) + len(DAMPER)

    def release(self) -> None:
        """Lift every key now, and strike no more."""
        self._stops = np.minimum(self._stops, self.frame)
        self._struck = len(self._starts)
        self.frames = min(self.frames, self.frame + len(DAMPER))

    def read(self, count: int) -> Samples:
        first, last = self.frame, self.frame + count
        due = max(self._struck, int(np.searchsorted(self._starts, last)))
        notes = [*self._sounding, *range(self._struck, due)]
        self.frame, self._struck, self._sounding = last, due, []
        block = np.zeros((2, count), np.float32)
        for note in notes:
            start, stop, pitch = self._starts[note], self._stops[note], int(self._pitches[note])
            end = min(stop + len(DAMPER), start + RING)
            low, high = max(first, start), min(last, end)
            samples = _tone(pitch)[low - start : high - start] * np.float32(self._gains[note])
            if high > stop:
                damped = max(low, stop)
                samples[damped - low :] *= DAMPER[damped - stop : high - stop]
            block[:, low - first : high - first] += _pan(pitch) * samples
            if end > last:
                self._sounding.append(note)
        return block.T


def pcm(samples: Samples) -> bytes:
    """16-bit frames. Loud chords are rounded off, not clipped."""
    return (np.tanh(samples) * 32767).astype("<i2").tobytes()


def wav(performance: Performance, progress: Progress = silently) -> bytes:
    """The contents of a WAV file."""
    if performance.seconds > 60 * LONGEST_WAV:
        raise DescantError(
            f"This lasts {performance.seconds / 60:.0f} minutes; a WAV may last {LONGEST_WAV}."
        )
    rendering, file = Rendering(performance), BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((2, 2, RATE, rendering.frames, "NONE", ""))
        while (left := rendering.frames - rendering.frame) > 0:
            progress("Rendering", rendering.frame // RATE, rendering.frames // RATE)
            writer.writeframesraw(pcm(rendering.read(min(left, RATE))))
    return file.getvalue()


def _thickness(performance: Performance) -> float:
    """How many notes sound at once on average, so that a symphony is no louder than a tune."""
    held = float((performance.stops - performance.starts).sum())
    return max(1, held / max(performance.seconds, 1e-3))


@cache
def _pan(pitch: int) -> Samples:
    """Low notes to the left, as the pianist hears them."""
    angle = np.pi / 4 + (pitch - 64) / 200
    return np.array([[np.cos(angle)], [np.sin(angle)]], np.float32) * np.float32(2**0.5)


@cache
def _tone(pitch: int) -> Samples:
    fundamental = 440 * 2 ** ((pitch - 69) / 12)
    stiffness = 3e-4 * 2 ** ((pitch - 60) / 10)
    n = np.arange(1, 25)
    hertz = n * fundamental * np.sqrt((1 + stiffness * n**2) / (1 + stiffness))
    n, hertz = n[hertz < 0.45 * RATE], hertz[hertz < 0.45 * RATE]
    strengths = np.abs(np.sin(np.pi * HAMMER_PLACE * n)) / n**1.3 / (1 + (hertz / 2200) ** 2)
    strengths /= np.sqrt((strengths**2).sum()) * 1.6
    decays = 0.5 + fundamental / 900 + (hertz / 1700) ** 1.5
    prompt, after = -3.2 * decays + 2j * np.pi * hertz, -0.7 * decays + 2j * np.pi * hertz * 1.0005
    modes = np.concatenate([prompt, after]) / RATE
    weights = np.concatenate([0.68 * strengths, 0.32 * strengths]) * np.exp(1j * np.tile(n, 2) ** 2)

    # exp(mode × (a + b)) = exp(mode × a) × exp(mode × b): one product sums every partial.
    step = 525
    coarse = (weights * np.exp(np.outer(np.arange(0, RING, step), modes))).astype(np.complex64)
    fine = np.exp(np.outer(modes, np.arange(step))).astype(np.complex64)
    tone = np.ascontiguousarray((coarse @ fine).imag).ravel()

    knock = np.convolve(np.random.default_rng(pitch).normal(size=1500), np.hanning(60), "same")
    tone[:1500] += 0.025 * knock * np.exp(np.linspace(0, -6, 1500))
    tone[:110] *= np.linspace(0, 1, 110)
    tone[-RATE:] *= np.linspace(1, 0, RATE)
    return np.asarray(tone)

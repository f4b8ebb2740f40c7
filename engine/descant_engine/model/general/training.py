"""Training the two networks, from nothing or from what they know already."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from descant_engine.model.general.form import UNKNOWN, Form
from descant_engine.model.general.frame import Frame, Line, frame_of
from descant_engine.model.general.inputs import AHEAD, EVERYTHING, SO_FAR, Known
from descant_engine.model.general.memory import memorise
from descant_engine.model.general.network import Examples, Network, gradient
from descant_engine.model.general.pitch import PITCH, record_notes
from descant_engine.model.general.rhythm import RHYTHM, record_events
from descant_engine.music import Melody
from descant_engine.neural.optimiser import AdamW
from descant_engine.progress import Progress, silently

NOTES_AT_ONCE = 60_000

Random = np.random.Generator


@dataclass(frozen=True)
class Schedule:
    epochs: int
    rate: float
    batch: int
    dropout: float
    weight_decay: float = 0.0
    listening: float = 0.0
    """The share of melodies that are heard with little or nothing known about them."""
    recalling: float = 1.0
    """The share that are heard beside a memory of the others."""


class Tune(NamedTuple):
    """A melody made ready to learn from."""

    melody: Melody
    frame: Frame
    line: Line

    @classmethod
    def of(cls, melody: Melody, style: int) -> "Tune":
        frame = frame_of(melody.timeline, Form.of(melody), style, EVERYTHING)
        return cls(melody, frame, Line.of(melody))


def pitch_examples(
    tunes: Sequence[Tune], frames: Sequence[Frame], others: Sequence[Melody] = ()
) -> Examples:
    """Each tune is heard beside a memory of the rest, and of the `others`."""
    distinct = {melody: own for own, melody in enumerate(dict.fromkeys(t.melody for t in tunes))}
    memory = memorise([*distinct, *others])
    firsts = np.cumsum([0, *(len(tune.melody) for tune in tunes)]).tolist()
    scratch = PITCH.scratch(firsts[-1])
    for tune, frame, first in zip(tunes, frames, firsts, strict=False):
        record_notes(frame, memory, distinct[tune.melody], tune.line, scratch, first)
    return scratch.examples


def rhythm_examples(tunes: Sequence[Tune], frames: Sequence[Frame]) -> Examples:
    scratch, count = RHYTHM.scratch(2 * sum(len(tune.melody) for tune in tunes)), 0
    for tune, frame in zip(tunes, frames, strict=True):
        count = record_events(
            frame._replace(known=frame.known | Known.METER.value), tune.line, scratch, count
        )
    return scratch.examples.first(count)


def train(
    network: Network,
    examples_of: Callable[[Sequence[Tune], Sequence[Frame]], Examples],
    tunes: Sequence[Tune],
    schedule: Schedule,
    progress: Progress = silently,
) -> Network:
    """A copy of the network, trained. Each epoch hides other things about each melody."""
    network, random = Network(*map(np.copy, network)), np.random.default_rng(0)
    notes = sum(len(tune.melody) for tune in tunes)
    chunks = -(-notes // NOTES_AT_ONCE)
    batches = -(-notes // chunks // schedule.batch)
    steps = schedule.epochs * chunks * batches
    decay = dict.fromkeys(("embeddings", "hidden", "output"), schedule.weight_decay)
    optimiser = AdamW(network._asdict(), schedule.rate, steps, 1 + steps // 30, decay)
    # These matrices are too small to share between cores.
    with threadpool_limits(1):
        for done, chunk in enumerate(_chunks(tunes, chunks, schedule.epochs, random)):
            examples = examples_of(chunk, [_hiding(tune.frame, schedule, random) for tune in chunk])
            order = random.permutation(len(examples.answers))
            for step, batch in enumerate(np.array_split(order, min(batches, len(order)))):
                progress("Training", done * batches + step, steps)
                draws = random.random((2, len(batch), len(network.hidden)), np.float32)
                kept = np.float32(1 / (1 - schedule.dropout)) * (draws >= schedule.dropout).astype(
                    np.float32
                )
                chosen = Examples(*(column[batch] for column in examples))
                optimiser.step(gradient(network, chosen, kept)[1]._asdict())
    return network


def _chunks(tunes: Sequence[Tune], count: int, epochs: int, random: Random) -> Iterator[list[Tune]]:
    for _ in range(epochs):
        for chunk in np.array_split(random.permutation(len(tunes)), min(count, len(tunes))):
            yield [tunes[index] for index in chunk]


def _hiding(frame: Frame, schedule: Schedule, random: Random) -> Frame:
    """The frame as a listener might have it, or a critic with the score, or a composer."""

    def maybe(known: Known, chance: float) -> Known:
        return known if random.random() < chance else Known.PAST

    if random.random() < schedule.listening:
        known = maybe(Known.METER, 0.85) | maybe(Known.KEY, 0.3) | maybe(Known.STYLE, 0.2)
        return frame._replace(known=frame.known & known.value)
    known = SO_FAR & ~maybe(Known.CORPUS, 1 - schedule.recalling)
    if random.random() < 0.2:
        known &= ~maybe(Known.PHRASE_STARTS, 0.3)
    else:
        known |= (
            AHEAD | maybe(Known.CHORDS, 0.55) | maybe(Known.MEANS | maybe(Known.FORM, 0.9), 0.75)
        )
    bars, closed = frame.bars, frame.closed
    if random.random() < 0.25:
        bars, hidden = bars.copy(), np.repeat(random.random(len(bars)) < 0.35, 2)[: len(bars)]
        bars["source"][hidden] = bars["relation"][hidden] = UNKNOWN
        closed = np.where(random.random(len(closed)) < 0.5, UNKNOWN, closed)
    return frame._replace(
        bars=bars,
        closed=closed,
        climax=frame.climax if random.random() < 0.7 else UNKNOWN,
        centre=frame.centre + int(random.integers(-1, 2)),
        pace=frame.pace if random.random() < 0.85 else UNKNOWN,
        known=frame.known & known.value,
    )

"""Training the two networks, from nothing or from what they know already."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from descant_engine.model.general.backpropagation import gradient
from descant_engine.model.general.form import UNKNOWN, Form
from descant_engine.model.general.frame import Frame, Line, frame_of
from descant_engine.model.general.inputs import AHEAD, EVERYTHING, SO_FAR, Known
from descant_engine.model.general.memory import CorpusIndex, memorise
from descant_engine.model.general.network import Examples, Network
from descant_engine.model.general.pitch import record_notes
from descant_engine.model.general.pitch_inputs import PITCH
from descant_engine.model.general.rhythm import RHYTHM, record_events
from descant_engine.model.kinship import tune_families
from descant_engine.music import Melody
from descant_engine.neural.optimiser import AdamW
from descant_engine.progress import Progress, silently

NOTES_AT_ONCE = 120_000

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
    planning: float = 0.65
    """Of those whose rhythm is known, the share whose register is too, and mostly their form."""


class Tune(NamedTuple):
    """A melody made ready to learn from."""

    melody: Melody
    frame: Frame
    line: Line
    family: int
    """Settings of one tune share this."""

    @classmethod
    def of(cls, melody: Melody, style: int, family: int = 0) -> "Tune":
        frame = frame_of(melody.timeline, Form.of(melody), style, EVERYTHING)
        return cls(melody, frame, Line.of(melody), family)


def tunes_of(melodies: Sequence[Melody], style: int) -> list[Tune]:
    families = tune_families(melodies).tolist()
    return [Tune.of(m, style, family) for m, family in zip(melodies, families, strict=True)]


def memory_of(tunes: Sequence[Tune], others: Sequence[Melody] = ()) -> CorpusIndex:
    """Its notes are numbered by family, so that a whole family can be passed over."""
    memory = memorise([*(tune.melody for tune in tunes), *others])
    families = np.array([*(tune.family for tune in tunes), *[-1] * len(others)])
    return memory._replace(melodies=families[memory.melodies])


def pitch_examples(
    tunes: Sequence[Tune], frames: Sequence[Frame], others: Sequence[Melody] = ()
) -> Examples:
    """Each tune is heard beside a memory of the other families, and of the `others`."""
    memory = memory_of(tunes, others)
    firsts = np.cumsum([0, *(len(tune.melody) for tune in tunes)]).tolist()
    scratch = PITCH.scratch(firsts[-1])
    for tune, frame, first in zip(tunes, frames, firsts, strict=False):
        notes = np.arange(len(tune.melody))
        record_notes(frame, memory, tune.family, tune.line, notes, scratch, first)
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
    decay = dict.fromkeys(
        ("embeddings", "hidden", "output", "candidate_embeddings"), schedule.weight_decay
    )
    optimiser = AdamW(network._asdict(), schedule.rate, steps, 1 + steps // 30, decay)
    # These matrices are too small to share between cores.
    with threadpool_limits(1):
        for done, chunk in enumerate(_chunks(tunes, chunks, schedule.epochs, random)):
            if done // chunks % 3 == 1:
                chunk = _each_alone(chunk)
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


def _each_alone(tunes: Sequence[Tune]) -> list[Tune]:
    """So that a tune is heard beside its other settings. In most epochs it is not, as copying them
    teaches nothing about the style."""
    numbers = {tune.melody: at for at, tune in enumerate(tunes)}
    return [tune._replace(family=numbers[tune.melody]) for tune in tunes]


def _hiding(frame: Frame, schedule: Schedule, random: Random) -> Frame:
    """The frame as a listener might have it, or a critic with the score, or a composer."""

    def maybe(known: Known, chance: float) -> Known:
        return known if random.random() < chance else Known.PAST

    if random.random() < schedule.listening:
        known = maybe(Known.METER, 0.85) | maybe(Known.KEY, 0.3) | maybe(Known.STYLE, 0.2)
        return frame._replace(known=frame.known & known.value)
    known = SO_FAR & ~maybe(Known.CORPUS, 1 - schedule.recalling)
    known &= ~maybe(Known.STYLE, 1.5 * schedule.listening)
    if random.random() < 0.2:
        known &= ~maybe(Known.PHRASE_STARTS, 0.3)
    else:
        known |= (
            AHEAD
            | maybe(Known.CHORDS, 0.55)
            | maybe(Known.MEANS | maybe(Known.FORM, 0.9), schedule.planning)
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
        centre=frame.centre + int(random.choice([-1, 0, 0, 0, 1])),
        pace=frame.pace if random.random() < 0.85 else UNKNOWN,
        known=frame.known & known.value,
    )

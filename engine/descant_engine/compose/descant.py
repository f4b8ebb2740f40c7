"""A second line for a tune: its rhythm, its place beside the tune, and its staying behind it."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.compose.design import Design, exact_bars, loosened, over_chords
from descant_engine.compose.settings import Settings
from descant_engine.model.general.form import Form, Relation
from descant_engine.music import TICKS, Accompaniment, Header, Melody, Notes, Part, Score, ticks

APART = 6
"""Semitones between the two lines' mean pitches."""
TOP = 81
"""A soprano's A. The line goes higher only above a tune that does."""
HOLDING, ANSWERING = 0.3, 0.6
"""The chances of holding on over a weak beat, and of moving on a beat where the tune holds."""
FOREGROUND = 0.25
"""The log weight, for each of its notes, of a descant that leads all the time."""
TUNE_CREDITS = {"composer": "Tune by", "arranger": "Tune arranged by"}


def skeleton(tune: Melody, settings: Settings, below: bool, seed: int) -> tuple[Melody, Design]:
    """The line's rhythm, on placeholders for pitches. It returns where the tune does."""
    if settings.compass:
        below = sum(settings.compass) / 2 < tune.pitches.mean()
    form, side = Form.of(tune), -1 if below else 1
    highest = settings.compass[1] if settings.compass else max(TOP, int(tune.pitches.max()) + 2)
    onsets, durations = _rhythm(tune, form, seed)
    like = (tune.onsets.searchsorted(onsets + 1e-6) - 1).clip(0)
    phrases = np.cumsum(tune.phrase_starts)[like]
    ends = np.diff(phrases, append=-1) != 0
    lasts = np.flatnonzero(np.append(tune.phrase_ends[:-1], True))
    line = Melody(
        f"{tune.name}-descant",
        onsets,
        durations,
        (tune.pitches[like] + 4 * side).clip(0, min(highest, 127)),
        ends,
        tune.timeline,
        _header(tune.header),
        fermatas=None if tune.fermatas is None else ends & tune.fermatas[lasts[phrases - 1]],
    )
    exact = loosened(form, np.flatnonzero(form.relations != Relation.EXACT))
    own = Form.phrased(line)
    count = len(own.sources)
    own = replace(
        own,
        sources=exact.sources[:count],
        relations=exact.relations[:count],
        same_rhythms=exact.same_rhythms[:count],
        centre=min(form.centre + side * APART, highest - APART),
    )
    own = over_chords(own, tune.timeline)
    return replace(line, accompaniment=_under(line, tune)), Design(
        own, exact_bars(own, tune.timeline)
    )


def _header(tune: Header) -> Header:
    """The tune's makers did not write this line. They keep their credit, for the tune."""
    credits = (
        ("source", f"{TUNE_CREDITS[role]} {text}") if role in TUNE_CREDITS else (role, text)
        for role, text in tune.credits
    )
    return tune._replace(credits=tuple(credits))


def _rhythm(tune: Melody, form: Form, seed: int) -> tuple[Floats, Floats]:
    """It moves on pulses: with the tune, holding while that moves, or moving while that holds."""
    lines, starts, ends = (
        tune.bars.lines(tune.end),
        ticks(tune.onsets),
        ticks(tune.onsets + tune.durations),
    )
    origins: list[int] = []
    changes = set(ticks([onset for onset, _ in tune.timeline.chords]).tolist())
    onsets = set(form.phrase_starts.tolist())
    phrase_end = np.append(tune.phrase_ends[:-1], True)
    onsets |= {int(onset) for onset in starts[phrase_end] if onset % ticks(tune.meter.beat) == 0}
    for bar, (line, following) in enumerate(zip(lines, [*lines[1:], tune.end], strict=True)):
        origins.append(origins[form.sources[bar]] if form.relations[bar] == Relation.EXACT else bar)
        random, pulse = Random((seed << 20) + origins[-1]), tune.bars.meter_at(line).pulse
        for beat, time in enumerate(np.arange(*ticks([line, following, pulse])).tolist()):
            note, roll = int(starts.searchsorted(time, "right")) - 1, random.random()
            if note < 0 or ends[note] <= time or (phrase_end[note] and time != starts[note]):
                continue
            strong = (
                beat == 0 or time in changes or 2 * beat * pulse == following - line > 2 * pulse
            )
            if strong or (roll > HOLDING if starts[note] == time else roll < ANSWERING):
                onsets.add(time)
    times = np.array(sorted(onsets))
    # It breathes where the tune does: a note lasts until the tune's last before its own next.
    following = np.append(times[1:], ends[-1])
    return times / TICKS, (
        np.minimum(following, ends[starts.searchsorted(following) - 1]) - times
    ) / TICKS


def _under(line: Melody, tune: Melody) -> Accompaniment:
    own, score = Part("Descant", **line.columns), tune.score(accompanied=True)
    first, *others = score.parts
    parts = own.take(np.arange(0)), replace(first, name="Tune"), *others
    return Accompaniment(
        replace(score, parts=parts), 0, own, line.onsets, np.zeros((2, 1)), cantus=True
    )


def in_background(line: Melody, tune: Notes) -> Callable[[Ints], float]:
    """A term of the target against the line's being the more complex (Madsen and Widmer, 2006)."""
    from descant_engine.voices.parameters import MEASURE, WINDOW
    from descant_engine.voices.prominence import Prominence
    from descant_engine.voices.top_notes import TopNotes

    parts = tuple(Part("", each.onsets, each.durations, each.pitches) for each in (tune, line))
    both = TopNotes.of(Score("", parts, line.timeline))

    def term(pitches: Ints) -> float:
        heard = Prominence.of(
            replace(both, pitches=np.append(tune.pitches, pitches)), MEASURE, WINDOW
        )
        lengths = np.diff(heard.edges)
        return float(-FOREGROUND * len(pitches) * lengths[heard.leaders == 1].sum() / lengths.sum())

    return term

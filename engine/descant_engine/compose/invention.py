"""New bases to sample on: a fragment continued, or a melody from a key, a metre and a length."""

from dataclasses import replace
from random import Random

import numpy as np

from descant_engine.compose.chain import Chain
from descant_engine.compose.form import letters_of
from descant_engine.compose.rhythm import Event, RhythmModel, events_of
from descant_engine.compose.settings import Settings
from descant_engine.errors import DescantError
from descant_engine.model.model import Model
from descant_engine.music import TICKS, Bars, Key, Melody, Meter, Notes, Timeline, ticks

MAX_BARS = 256


def continued(model: Model, fragment: Melody, bars: int, settings: Settings, seed: int) -> Melody:
    """The fragment, to the end of its last bar and then `bars` more."""
    _check(bars)
    since, meter = fragment.bars.changes[-1]
    rhythms = RhythmModel(model.melodies, meter)
    start = int(ticks((fragment.onsets[0] - since) / meter.beat))
    given = events_of(fragment, meter)
    reached = start + sum(event.span for event in given)
    end = (-(-reached // rhythms.bar) + bars) * rhythms.bar
    events = rhythms.extend(start, given, end, Random(seed))
    spans = np.array([event.span for event in events[len(given) :]])
    onsets = since + (reached + spans.cumsum() - spans) * meter.beat / TICKS
    pitches = np.full(len(spans), round(fragment.pitches.mean()))
    base = fragment.joined(Notes("", onsets, spans * meter.beat / TICKS, pitches))
    base = replace(base, phrase_ends=np.array([event.ends_phrase for event in events]))
    return _roughed_out(model, base, after(fragment, base, settings), seed)


def after(fragment: Melody, longer: Melody, settings: Settings) -> Settings:
    """The settings, confined to the notes that were added to the fragment."""
    return replace(settings, only=tuple(range(len(fragment), len(longer))))


def invented(
    model: Model, key: Key, meter: Meter, bars: int, settings: Settings, seed: int
) -> Melody:
    """Whole bars from a downbeat. A form such as AABA shares them equally among its phrases."""
    _check(bars)
    rhythms, random = RhythmModel(model.melodies, meter), Random(seed)
    if letters := letters_of(settings.form):
        if bars % len(letters):
            raise DescantError(
                f"{bars} bars do not divide into the {len(letters)} phrases of the form."
            )
        phrases = {}
        for letter in dict.fromkeys(letters):
            *body, last = rhythms.extend(0, [], bars // len(letters) * rhythms.bar, random)
            phrases[letter] = [*(Event(event.span, False) for event in body), last]
        events = [event for letter in letters for event in phrases[letter]]
    else:
        events = rhythms.extend(0, [], bars * rhythms.bar, random)
    spans, ends = map(np.array, zip(*events, strict=True))
    onsets, durations = np.array([spans.cumsum() - spans, spans]) * meter.beat / TICKS
    pitches = np.full(len(spans), round(model.corpus.vocabulary.register.centre))
    base = Melody("melody", onsets, durations, pitches, ends, Timeline.of(Bars.of(meter), key))
    return _roughed_out(model, base, settings, seed)


def _roughed_out(model: Model, base: Melody, settings: Settings, seed: int) -> Melody:
    """A chain would be slow to leave a monotone, which is very predictable."""
    return Chain(model, base, replace(settings, form="free"), seed).roughed_out()


def _check(bars: int) -> None:
    if not 1 <= bars <= MAX_BARS:
        raise DescantError(f"The number of bars must be from 1 to {MAX_BARS}.")

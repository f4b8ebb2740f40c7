"""What a learned model is to keep to, apart from pitches: the form, exact repeats and stresses."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from descant_engine.arrays import Bools, Ints
from descant_engine.compose.borrowing import borrowed, only_a_rhythm
from descant_engine.compose.form import lettered
from descant_engine.compose.plan import LEADS, Plan
from descant_engine.compose.sections import sections_of
from descant_engine.model.general.form import UNKNOWN, Form, Relation
from descant_engine.model.general.style import Style
from descant_engine.music import TICKS, Melody, Timeline, in_force, ticks

ANY_ACCENT, ON_A_PULSE, OFF_THE_DOWNBEAT = (0, 6), (0, 2), (1, 6)

Return = tuple[int, int, int]
"""In ticks: the start and end of a passage that comes back exactly, and how far back it was."""


@dataclass(frozen=True, eq=False)
class Design:
    form: Form
    returns: tuple[Return, ...] = ()
    """Where two overlap, the later in the list holds."""
    accents: Ints | None = None
    """Where the words fix the number of notes: the strongest and weakest accent for each."""

    def lags(self) -> tuple[Ints, Ints]:
        """Times from 0, and how far back the passage is that is repeated from each; or 0."""
        times = np.unique([0, *(time for start, end, _ in self.returns for time in (start, end))])
        lags = np.zeros(len(times), np.int64)
        for start, end, lag in self.returns:
            lags[slice(*times.searchsorted([start, end]))] = lag
        return times, lags


def exact_bars(form: Form, timeline: Timeline) -> tuple[Return, ...]:
    lines = [*ticks(timeline.bars.lines(form.end / TICKS)).tolist(), form.end]
    bars = np.flatnonzero(form.relations == Relation.EXACT).tolist()
    return tuple(
        (lines[bar], lines[bar + 1], lines[bar] - lines[form.sources[bar]]) for bar in bars
    )


def loosened(form: Form, bars: Iterable[int]) -> Form:
    """With nothing said of how these bars relate to others."""
    sources, relations = form.sources.copy(), form.relations.copy()
    chosen = np.array(list(bars), np.int64)
    sources[chosen] = relations[chosen] = UNKNOWN
    return replace(form, sources=sources, relations=relations)


def over_chords(form: Form, timeline: Timeline) -> Form:
    """A bar does not come back over other chords, nor a phrase close on a chord with no tonic."""
    if not timeline.chords:
        return form
    lines = timeline.bars.lines(form.end / TICKS)
    inside = lines[:, None] + np.diff(lines, append=form.end / TICKS)[:, None] * [0, 0.5, 0.9]
    tones = [*(hash(frozenset(chord.tones)) for _, chord in timeline.chords), 0]
    sounds = np.array(tones)[in_force(timeline.chords, inside)]
    unlike = (sounds != sounds[form.sources]).sum(axis=1)
    form = loosened(
        form,
        np.flatnonzero(
            (form.relations >= Relation.VARIED) & (unlike > (form.relations != Relation.EXACT))
        ),
    )
    ends = (np.append(form.phrase_starts[1:], form.end) - 1) / TICKS
    closed = form.closed.copy()
    for phrase, end in enumerate(ends.tolist()):
        chord, last = timeline.chord_at(end).tones, phrase + 1 == len(ends)
        if not last or (chord and timeline.key_at(end).tonic not in chord):
            closed[phrase] = UNKNOWN
    return replace(form, closed=closed)


def design_of(style: Style, base: Melody, form_text: str, plan: Plan, fixed: Bools) -> Design:
    """For a variant. The plan has the notes that a form in letters ties together."""
    form, onsets = Form.of(base), ticks(base.onsets)
    bars, own = base.bars.locate(base.onsets)[0], form_text.strip().lower() == "base"
    if not own or only_a_rhythm(style, base, form):
        closed = np.append(np.full(len(form.closed) - 1, UNKNOWN), 1)
        form = replace(form, closed=closed, climax=UNKNOWN)
        form = borrowed(form, base, style.outlines) if own else form
    if own:
        # A repeat that was only found gives way to anything that was asked for.
        held = np.bincount(bars, fixed, len(form.sources)) > 0
        returning = (form.sources != UNKNOWN) & (held | held[form.sources])
        form = over_chords(loosened(form, np.flatnonzero(returning)), base.timeline)
        return Design(form, exact_bars(form, base.timeline), _sung_accents(base))
    form = loosened(form, range(len(form.sources)))
    if sections_of(form_text):
        _mark_variations(form, base, form_text)
    ends = np.append(onsets[1:], form.end).tolist()
    followers = np.flatnonzero(plan.leaders != LEADS).tolist()
    returns = tuple((onsets[n], ends[n], onsets[n] - onsets[plan.leaders[n]]) for n in followers)
    return Design(over_chords(form, base.timeline), returns, _sung_accents(base))


def _mark_variations(form: Form, base: Melody, form_text: str) -> None:
    """The bars of A′ vary those of A, and those of a new letter are new."""
    bars, first = base.bars.locate(base.onsets)[0], dict[str, range]()
    seen = set[str]()
    for section, notes in lettered(base, form_text):
        model = first.setdefault(section.letter, notes)
        own = np.arange(
            bars[notes.start] + (base.bars.locate(base.onsets[notes.start])[1] > 0),
            bars[notes[-1]] + 1,
        )
        if model == notes and seen:
            form.relations[own] = Relation.NEW
        elif section.name not in seen and (back := bars[notes.start] - bars[model.start]):
            form.sources[own], form.relations[own] = own - back, Relation.VARIED
        seen.add(section.name)


def _sung_accents(base: Melody) -> Ints | None:
    """A syllable on a downbeat stays on a pulse, and one off the pulse stays off the downbeat."""
    if base.syllables is None or not (sung := ~np.isin(base.syllables[:, 0], ("", "_"))).any():
        return None
    offsets = ticks(base.bars.locate(base.onsets)[1])
    pulses = ticks([meter.pulse for _, meter in base.bars.changes])[base.bars.sections(base.onsets)]
    kinds = np.select([sung & (offsets == 0), sung & (offsets % pulses > 0)], [1, 2])
    return np.asarray(np.array([ANY_ACCENT, ON_A_PULSE, OFF_THE_DOWNBEAT])[kinds])

"""New melodies to sample on: a whole tune, a continuation or a descant, drawn in one pass."""

from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.compose.continuation import continuation
from descant_engine.compose.descant import skeleton
from descant_engine.compose.design import Design, Return, exact_bars, over_chords
from descant_engine.compose.network_moves import NetworkMoves
from descant_engine.compose.outlining import CANDIDATES, Outliner
from descant_engine.compose.sections import sections_of
from descant_engine.compose.settings import Settings
from descant_engine.compose.verse import Verse
from descant_engine.errors import DescantError
from descant_engine.harmony.chord_line import bar_count, parse_chords
from descant_engine.model.general.form import UNKNOWN, Form, Relation
from descant_engine.model.general.frame import STEP
from descant_engine.model.general.outline import Outline
from descant_engine.model.general.style import Style
from descant_engine.music import (
    TICKS,
    Changes,
    Chord,
    Key,
    Melody,
    Meter,
    Notes,
    Timeline,
    snap,
    ticks,
)

MAX_BARS = 256
EXAMPLES = 24


@dataclass(frozen=True)
class Brief:
    """What is asked of a new tune. The rest is left to the style."""

    key: Key | None = None
    meter: Meter | None = None
    bars: int | None = None
    pickup: float | None = None
    """In quarter notes."""
    syllables: str | None = None
    chords: str | None = None

    @property
    def usual_style(self) -> str:
        """For when none is chosen."""
        if self.syllables or self.chords:
            return "hymn" if self.syllables else "song"
        if self.meter and self.meter.beats % 3 == 0:
            return "waltz" if self.meter.beats == 3 else "jig"
        return "hymn"


class Start(NamedTuple):
    """Where a chain starts, and what it keeps to."""

    melody: Melody
    settings: Settings
    design: Design


def invented(style: Style, brief: Brief, settings: Settings, seed: int) -> Start:
    meter, random = brief.meter or style.meter, Random(seed)
    outliner, sections = Outliner(style.outlines, meter, random), sections_of(settings.form)
    verse = Verse.parse(brief.syllables) if brief.syllables else None
    bars, pickup = brief.bars, _pickup(brief, meter, verse)
    if bars is None and brief.chords:
        bars = bar_count(brief.chords)
    if verse:
        verse = replace(verse, iambic=bool(pickup))
        lines = verse.bars(meter, bars)
        bars = sum(lines)
    if bars is not None:
        _check(bars)

    def draw() -> tuple[Outline, Timeline, Design]:
        if sections:
            outline, returns = outliner.joined(sections, bars, pickup)
        else:
            outline, returns = outliner.whole(
                bars or outliner.usual_length(), pickup, not (verse or brief.chords)
            )
        _check(len(outline))
        if verse:
            outline = verse.phrased(outline, lines)
        form = outline.form()
        if verse or brief.chords or not style.melodies:
            form.closed[-1] = 1
        chords = parse_chords(brief.chords or "", outline.bars, form.end / TICKS)
        key = brief.key or _key_of(chords) or style.key
        timeline = Timeline.of(outline.bars, key, style.tempo)
        timeline = replace(
            timeline, chords=chords, repeats=outline.repeats, endings=outline.endings
        )
        return outline, timeline, _designed(form, timeline, returns)

    drawn = [draw() for _ in range(CANDIDATES if brief.chords else 1)]
    outline, timeline, design = max(
        drawn,
        key=lambda each: (
            (each[2].form.relations >= Relation.VARIED).sum()
            - (each[2].form.relations == UNKNOWN).sum()
        ),
    )
    counts = np.array(verse.lines if verse else [1] * len(design.form.phrase_starts))
    notes = _placeholders(design.form.phrase_starts, design.form.end, counts, outline.centre)
    if verse:
        design = replace(design, accents=verse.accents(meter, lines))
    return _drawn(
        style, Melody("melody", **notes.columns, timeline=timeline), settings, design, seed
    )


def continued(
    style: Style,
    fragment: Melody,
    bars: int,
    settings: Settings,
    seed: int,
    chords: str | None = None,
) -> Start:
    """The fragment, to the end of its last bar and then `bars` more."""
    _check(bars)
    form, returns, timeline = continuation(
        style.outlines, fragment, bars, settings.form, chords, Random(seed)
    )
    end = int(ticks(fragment.end))
    start = end if end % (4 * STEP) == 0 else -(-end // (3 * STEP)) * 3 * STEP
    starts = np.union1d([start], form.phrase_starts[form.phrase_starts >= start])
    longer = fragment.joined(
        _placeholders(starts, form.end, np.ones(len(starts), int), form.centre)
    )
    ends = np.append(np.isin(ticks(longer.onsets[1:]), form.phrase_starts), True)
    blank = replace(longer, phrase_ends=ends, timeline=timeline)
    return _drawn(style, blank, settings, _designed(form, timeline, returns), seed, len(fragment))


def against(
    style: Style, tune: Melody, settings: Settings, seed: int, below: bool = False
) -> Start:
    """A descant. Locks and a selection would name the tune's notes, and so are for its variants."""
    line, design = skeleton(tune, settings, below, seed)
    settings = replace(settings, locks=(), only=(), closeness=0, form="base")
    rough = replace(settings, vary="pitch")
    return Start(
        NetworkMoves(style, line, rough, lambda _: 0.0, design).afresh(seed), settings, design
    )


def examples(name: str) -> list[Melody]:
    """Some tunes in a built-in style, always the same."""
    return [
        invented(Style.built_in(name), Brief(), Settings(), seed).melody for seed in range(EXAMPLES)
    ]


def _designed(form: Form, timeline: Timeline, returns: tuple[Return, ...]) -> Design:
    form = over_chords(form, timeline)
    return Design(form, (*exact_bars(form, timeline), *returns))


def _drawn(
    style: Style, blank: Melody, settings: Settings, design: Design, seed: int, given: int = 0
) -> Start:
    """A new rhythm has no pitches to lock or stay close to, and once drawn it stays."""

    def settings_for(melody: Melody, vary: str) -> Settings:
        only = tuple(range(given, len(melody))) if given else ()
        return replace(settings, vary=vary, locks=(), only=only, closeness=0)

    rough = replace(settings_for(blank, "pitch"), sampler="block", vary="both")
    melody = NetworkMoves(style, blank, rough, lambda _: 0.0, design).afresh(seed)
    if design.accents is None:
        melody = _ending_as_before(melody, design)
        melody = _settled(melody, design) if len(melody) > given + 1 else melody
    return Start(melody, settings_for(melody, "pitch"), design)


def _ending_as_before(melody: Melody, design: Design) -> Melody:
    """No rhythm is drawn with a rest at its end, so one that comes back there has been filled."""
    (times, lags), onsets = design.lags(), ticks(melody.onsets)
    sources = onsets - lags[times.searchsorted(onsets, "right") - 1]
    last = np.flatnonzero(np.isin(sources, onsets) | melody.phrase_starts)[-1]
    kept = melody.take(np.arange(last + 1))
    return replace(kept, phrase_ends=np.append(kept.phrase_ends[:-1], True))


def _settled(melody: Melody, design: Design) -> Melody:
    """A short last note after a long one sounds like a pickup to nothing, so the long one holds."""
    (long, short), (held, last) = melody.durations[-2:], ticks(melody.onsets[-2:])
    echo = any(held < end and start <= last for start, end, _ in design.returns)
    if echo or long < max(2 * short, 2 * melody.meter.pulse) or melody.phrase_ends[-2]:
        return melody
    durations = np.append(melody.durations[:-2], melody.end - melody.onsets[-2])
    kept = melody.take(np.delete(np.arange(len(melody)), -2))
    return replace(kept, onsets=melody.onsets[:-1], durations=durations)


def _placeholders(starts: Ints, end: int, counts: Ints, pitch: int) -> Notes:
    """So many notes in each phrase, evenly spaced."""
    edges = np.append(starts, end)
    onsets = np.concatenate(
        [
            np.linspace(a, b, n, endpoint=False)
            for a, b, n in zip(edges, edges[1:], counts, strict=False)
        ]
    ).astype(np.int64)
    times = snap(onsets / TICKS), snap(np.diff(onsets, append=end) / TICKS)
    return Notes(
        "",
        *times,
        np.full(len(onsets), pitch),
        np.isin(np.arange(len(onsets)) + 1, counts.cumsum()),
    )


def _pickup(brief: Brief, meter: Meter, verse: Verse | None) -> int | None:
    if brief.pickup is None:
        return verse.pickup(meter) if verse else 0 if brief.chords else None
    if not 0 <= brief.pickup < meter.bar or ticks(brief.pickup) % (3 * STEP):
        raise DescantError(
            f"A pickup in {meter} is under {meter.bar:g} quarter notes, in steps of 0.125."
        )
    return int(ticks(brief.pickup))


def _key_of(chords: Changes[Chord]) -> Key | None:
    """The key that has most of the chords' notes, and then opens and closes on its own chord."""
    if not (sounded := [chord for _, chord in chords if chord.root is not None]):
        return None

    def fit(key: Key) -> float:
        triad = {(key.tonic + key.degrees[step]) % 12 for step in (0, 2, 4)}
        scale = {
            (key.tonic + degree) % 12 for degree in (*key.degrees, *[11] * (key.mode == "minor"))
        }
        home = [chord.root == key.fifths and triad <= chord.tones.keys() for chord in sounded]
        foreign = np.mean([not chord.tones.keys() <= scale for chord in sounded])
        return float(
            home[0] + 1.5 * home[-1] + np.mean(home) - 4 * foreign - 0.3 * (key != key.tonal)
        )

    modes = "major", "minor", "dorian", "mixolydian"
    return max((Key.on(chord.root or 0, mode) for chord in sounded for mode in modes), key=fit)


def _check(bars: int) -> None:
    if not 1 <= bars <= MAX_BARS:
        raise DescantError(f"The number of bars must be from 1 to {MAX_BARS}.")

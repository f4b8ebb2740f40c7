"""The music that the shipped melody weights learn from, each tune under its style.

Only music that composers are free to build on: see WEIGHTS.md, beside the weights.
"""

import gzip
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from descant_engine import built_in, formats
from descant_engine.errors import DescantError
from descant_engine.formats import table
from descant_engine.harmony.analysis import infer_chords
from descant_engine.inference import Choices, interpret
from descant_engine.model.kinship import Fingerprints
from descant_engine.music import Bars, Melody, Meter, ticks

Styled = tuple[str, Melody]
KEPT_FOR_LISTENERS = ("bwv159.5", "bwv379")
"""Listeners' bets on these tunes have been published, so no setting of them is learned from."""
LAST_AIR = 700
"""O'Neill's book has airs and songs up to this number, and then dances."""


def read(path: Path, choices: Choices | None = None) -> Iterator[Melody]:
    try:
        for score in formats.read(path):
            yield interpret(score, choices).melody
    except DescantError as error:
        print(error)


def in_meter(melody: Melody, meter: Meter) -> Melody:
    """The same bars in longer or shorter notes."""
    scale = meter.bar / melody.meter.bar
    timeline = melody.timeline.moved(lambda times: times * scale)
    changes = tuple((onset * scale, meter) for onset, _ in melody.bars.changes)
    bars = Bars(changes, melody.bars.start * scale)
    times = {"onsets": melody.onsets * scale, "durations": melody.durations * scale}
    return replace(melody, **times, timeline=replace(timeline, bars=bars))


def dances() -> Iterator[Styled]:
    """Reels and hornpipes are written in 4/4 and quavers, as they are today."""
    for book in ("oneills1850", "ryansMammoth", "airdsAirs"):
        for path in sorted((built_in.corpus_folder() / book).glob("*.abc")):
            number = int(path.name[:4]) if book == "oneills1850" else 9999
            for melody in read(path):
                if len({meter for _, meter in melody.bars.changes}) > 1:
                    continue
                kind, meter = (
                    dict(melody.header.credits).get("rhythm", "").lower(),
                    str(melody.meter),
                )
                quick = np.mean(melody.durations < melody.meter.beat / 2) > 0.05
                if meter in ("3/4", "3/8") and not quick:
                    yield "waltz", in_meter(melody, Meter(3, 4))
                elif number <= LAST_AIR or meter in ("3/4", "3/8"):
                    yield "air", melody
                elif melody.meter.beats % 3 == 0:
                    yield "jig", melody
                elif re.search("hornpipe|clog", kind) or 1556 <= number <= 1780:
                    yield "hornpipe", in_meter(melody, Meter(4, 4))
                elif kind == "reel" or 1176 <= number < 1556:
                    yield "reel", in_meter(melody, Meter(4, 4))
                else:  # Marches, strathspeys and country dances.
                    yield "dance", melody


def lieder(tunes: Path) -> Iterator[Styled]:
    for score in table.read(gzip.decompress((tunes / "lieder.csv.gz").read_bytes()), "lieder"):
        yield "lied", interpret(score).melody


def with_chords(melody: Melody) -> Melody:
    chords = melody.timeline.chords or infer_chords(melody)
    return replace(melody.with_timeline(chords=chords), accompaniment=None)


def chorales() -> Iterator[Melody]:
    for path in sorted((built_in.corpus_folder() / "bach").glob("bwv*.mxl")):
        (score,) = formats.read(path)
        if len(score.parts) == 4 or path.stem in KEPT_FOR_LISTENERS:
            key = built_in.cadence_key(score)
            yield with_chords(interpret(score, Choices(part=1, key=key)).melody)


def sung(tunes: Path) -> Iterator[Styled]:
    yield from (("chorale", melody) for melody in chorales())
    for path in sorted((tunes / "hymns").glob("*.abc")):
        yield from (("hymn", with_chords(melody)) for melody in read(path, Choices(part=1)))
    for path in sorted((tunes / "songs").glob("*.mxl")):
        yield from (("song", melody) for melody in read(path))


def gather(tunes: Path) -> tuple[list[Styled], list[Styled]]:
    """The foundation's tunes, and those that the general weights add.

    Nottingham is for measuring, so every setting of its tunes is left out. So, from the
    foundation, is every setting of a tune that is added later.
    """
    added = list(sung(tunes))
    barred = [melody for _, melody in added if melody.name in KEPT_FOR_LISTENERS]
    barred += [
        melody for path in sorted((tunes / "nottingham").glob("*.abc")) for melody in read(path)
    ]
    foundation = _unrelated(
        [*dances(), *lieder(tunes)], [*barred, *(melody for _, melody in added)]
    )
    return _distinct(foundation), _distinct(_unrelated(added, barred))


def _unrelated(tunes: list[Styled], others: list[Melody]) -> list[Styled]:
    ours, theirs = Fingerprints.of([melody for _, melody in tunes]), Fingerprints.of(others)
    related = {index for melody in others for index in ours.settings_of(melody).tolist()}
    return [
        tune
        for index, tune in enumerate(tunes)
        if index not in related and not len(theirs.settings_of(tune[1]))
    ]


def _distinct(tunes: list[Styled]) -> list[Styled]:
    """Some were transcribed twice, and a hymn tune has many texts."""
    found = {
        (np.diff(m.pitches).tobytes(), np.diff(ticks(m.onsets)).tobytes()): (s, m) for s, m in tunes
    }
    return [tune for tune in found.values() if len(tune[1]) >= 16]

"""The corpora that come with music21: Bach's chorales, and the Essen folk songs.

The files are read from music21's folder without importing it, which would take a second.
"""

import re
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from descant_engine import formats
from descant_engine.errors import DescantError, unknown
from descant_engine.formats import abc, abc_book
from descant_engine.formats.decoding import decoded
from descant_engine.inference import Choices, interpret
from descant_engine.music import DEFAULT_TEMPO, Key, Melody, Score

CHORALES = [f"bwv{number}" for number in range(253, 439) if number != 279]
"""As in Pearce and Wiggins (2007)."""

FINAL_CHORDS = {0: "major", 2: "dorian", 4: "minor", 7: "mixolydian", 9: "minor"}
"""The mode, by the last bass note's place in the signature's major scale."""


def corpus_folder() -> Path:
    spec = find_spec("music21")
    if spec is None or spec.origin is None:
        raise DescantError("The built-in corpora come with music21, which is not installed.")
    return Path(spec.origin).parent / "corpus"


def chorale_score(name: str) -> Score:
    """All four voices of a chorale such as `bwv359`."""
    if name not in CHORALES:
        raise unknown("chorale", name, CHORALES)
    (score,) = formats.read(corpus_folder() / "bach" / f"{name}.mxl")
    keys, tempos = ((0.0, cadence_key(score)),), ((0.0, DEFAULT_TEMPO),)
    timeline = replace(score.timeline, keys=keys, tempos=tempos)
    return replace(score, timeline=timeline, keyed=True, hinted=())


def cadence_key(chorale: Score) -> Key:
    """The files' own modes were added by a program, and miss Bach's modal signatures."""
    sharps = chorale.signature or 0
    bass = min(int(part.pitches[-1]) for part in chorale.parts if part)
    modal = Key.in_mode(sharps, FINAL_CHORDS.get((bass - 7 * sharps) % 12, ""))
    return (modal or chorale.timeline.keys[0][1]).tonal


def chorale(name: str) -> Melody:
    return interpret(chorale_score(name), Choices(part=1)).melody


def essen_books() -> list[str]:
    return sorted(path.stem for path in (corpus_folder() / "essenFolksong").glob("*.abc"))


def essen_collection(book: str) -> str:
    """Large collections are in several files: `erk10` and `erk20` are both `erk`."""
    return "test" if book.startswith("test") else re.sub(r"\d+$", "", book).lower()


def essen_tunes(book: str) -> list[tuple[str, list[str]]]:
    path = corpus_folder() / "essenFolksong" / f"{book}.abc"
    return list(abc_book.split(decoded(path.read_bytes())))


def essen_scores(book: str) -> list[Score]:
    """Each line of these files is a phrase."""
    return [
        abc.Tune(lines, lines_are_phrases=True).score(f"{book}-{number}")
        for number, (_, lines) in enumerate(essen_tunes(book), 1)
    ]


def essen(book: str) -> list[Melody]:
    return [interpret(score).melody for score in essen_scores(book)]

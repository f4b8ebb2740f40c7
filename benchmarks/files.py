"""Reading and writing files. Commands are timed as whole processes."""

import os
import subprocess
import tempfile
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from baseline import DESCANT, SHARED, report, timed

from descant_engine import built_in, formats
from descant_engine.formats import midi_writer
from descant_engine.inference import interpret
from descant_engine.music import Part, Score
from descant_sessions import Session

RANDOM = np.random.default_rng(0)


def descant(*arguments):
    subprocess.run([DESCANT, *arguments, "--json"], check=True, stdout=subprocess.DEVNULL)


def write_midi(path, notes, parts=1, jitter=0.0, drift=0.0):
    """A random piece with no key or phrases, as a DAW would save it."""

    def part():
        lengths = RANDOM.choice([0.25, 0.5, 0.5, 1, 1, 2], notes // parts)
        lengths *= 1 + drift * np.sin(np.arange(len(lengths)) / 30)
        onsets = np.cumsum(lengths) - lengths + RANDOM.uniform(0, jitter, len(lengths))
        return Part("", onsets, 0.9 * lengths, RANDOM.integers(55, 80, len(lengths)))

    path.write_bytes(midi_writer.write(Score("", tuple(part() for _ in range(parts)))))
    return path


def reading(folder):
    cases = {
        "2,500 notes in one part": (2_500,),
        "25,000 notes in one part": (25_000,),
        "25,000 notes in 16 parts": (25_000, 16),
        "25,000 notes played to a click": (25_000, 1, 0.08),
        "25,000 notes played freely": (25_000, 1, 0.03, 0.1),
    }
    for name, shape in cases.items():
        path = write_midi(folder / "piece.mid", *shape)
        report(f"MIDI to melody, {name}", timed(lambda p=path: interpret(formats.read(p)[0]), 3))
    path = write_midi(folder / "piece.mid", 25_000, 16)
    report("show, MIDI of 25,000 notes in 16 parts", timed(lambda: descant("show", path), 3))
    path = write_midi(folder / "piece.mid", 50)
    report("show, MIDI of 50 notes", timed(lambda: descant("show", path), 3))
    path = SHARED / "voices" / "scores" / "beethoven-op-67-1.mxl"
    report("show, Beethoven 5/i as MusicXML", timed(lambda: descant("show", path), 3))

    (folder / "tunes").mkdir()
    for number in range(1000):
        write_midi(folder / "tunes" / f"{number}.mid", 60)
    names = map("corpus{}".format, count())
    seconds = timed(lambda: descant("corpus", "add", next(names), folder / "tunes"), 3)
    report("corpus add, 1,000 MIDI melodies", seconds)


def built_ins(session):
    from music21 import converter

    report("chorales, first use", timed(lambda: session.corpora.melodies("chorales"), 1))
    report("chorales, cached", timed(lambda: session.corpora.melodies("chorales")))
    book = built_in.corpus_folder() / "essenFolksong" / "kinder0.abc"
    plain = timed(lambda: converter.parse(book, forceSource=True, storePickle=False), 1)
    plain *= 8514 / len(built_in.essen_tunes("kinder0"))
    seconds = timed(lambda: session.corpora.melodies("essen"), 1)
    report("Essen, first use", seconds, f"music21, scaled from one file: {plain:.0f} s")
    report("Essen, cached", timed(lambda: session.corpora.melodies("essen")))


def writing(session):
    melody = session.melodies.find("chorales/bwv359")
    long = melody.take(np.tile(np.arange(len(melody)), 40))
    long = replace(long, onsets=np.cumsum(long.durations) - long.durations, accompaniment=None)
    for suffix in (".mid", ".musicxml", ".abc", ".krn", ".csv"):
        seconds = timed(lambda suffix=suffix: formats.render([long], suffix))
        report(f"write {len(long):,} notes as {suffix}", seconds)

    def save():
        with session.store.write():
            for _ in range(10_000):
                session.melodies.save(melody)

    report("save 10,000 melodies", timed(save, 1))
    report("saved list, of 10,000", timed(lambda: descant("saved", "list"), 3))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(DESCANT_SESSION=f"{scratch}/session.db", DESCANT_CACHE=scratch)
        reading(Path(scratch))
        with Session() as opened:
            built_ins(opened)
            writing(opened)

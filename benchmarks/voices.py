"""Voice analysis of a 15,000-note movement and of ten times that, and the screen's frame rate.

uv run python benchmarks/voices.py
"""

import os
import subprocess
import tempfile
import tracemalloc
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

import numpy as np
from app import Terminal
from baseline import DESCANT, SHARED, report, timed

from descant_engine.formats import midi_writer
from descant_engine.music import Part
from descant_engine.voices.labels import read_labels
from descant_engine.voices.learned import learned_foreground
from descant_engine.voices.prominence import Prominence
from descant_engine.voices.separation import Separation
from descant_engine.voices.top_notes import TopNotes
from descant_sessions import Session

MOVEMENT = SHARED / "voices" / "labelled" / "hs_beethoven-op-125-2.csv.gz"
WATCHED = 5
"""Seconds of playing over which frames are counted."""


def repeated(score, times):
    length = np.ceil(TopNotes.of(score).ends.max())
    parts = []
    for part in score.parts:
        longer = part.take(np.tile(np.arange(len(part)), times))
        parts.append(
            replace(longer, onsets=longer.onsets + length * np.arange(times).repeat(len(part)))
        )
    tempos = [
        (onset + length * n, tempo) for n in range(times) for onset, tempo in score.timeline.tempos
    ]
    return replace(
        score, parts=tuple(parts), timeline=replace(score.timeline, tempos=tuple(tempos))
    )


def analyse(score, measure, window=2):
    notes = TopNotes.by_voice(Separation.of(score))
    return Prominence.of(notes, measure, window) if measure else learned_foreground(notes)


def engine(score):
    tasks = {"paper's method": "CD", "compression": "LZ", "surprise": "surprise", "learned": None}
    for music in score, repeated(score, 10):
        for task, measure in tasks.items():
            work = partial(analyse, music, measure)
            work()
            tracemalloc.start()
            work()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            title = f"Voices, {task}, {sum(map(len, music.parts)):,} notes"
            report(title, timed(work), f"{peak / 1e6:.0f} MB")
        merged = replace(music, parts=(reduce(Part.joined, music.parts).in_order(),))
        Separation.of(merged)
        title = f"Voices, separating one track of {len(merged.parts[0]):,} notes"
        report(title, timed(partial(Separation.of, merged)))
    report("Voices, a window longer than the movement", timed(partial(analyse, score, "CD", 1e6)))


def program(score, folder):
    os.environ["DESCANT_SESSION"] = str(folder / "session.db")
    (file := folder / "movement.mid").write_bytes(midi_writer.write(score))
    command = [DESCANT, "voices", file, "--json"]
    report("descant voices, as a whole process", timed(lambda: subprocess.check_output(command), 3))
    with Session() as session:
        session.preferences.set("voices", str(file))
    for size in (80, 24), (200, 60):
        with Terminal(*size) as terminal:
            terminal.read(60, b"Voices")
            terminal.type("3", b"Complexity")
            terminal.read(3)
            terminal.type("\x1b[6~" * 30 + " ")
            # The bars are redrawn whole, title and all.
            frames = terminal.read(WATCHED).count(b"Complexity")
            note = f"{frames / WATCHED:.1f} frames a second"
            report(
                "Voices screen, a frame while playing at {}x{}".format(*size),
                WATCHED / frames,
                note,
            )


if __name__ == "__main__":
    movement = read_labels(MOVEMENT).notes.score
    engine(movement)
    with tempfile.TemporaryDirectory() as scratch:
        program(movement, Path(scratch))

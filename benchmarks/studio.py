"""The Compose screen's response to keys, on a chorale, a long melody and a crowded session.

Each time runs from a key going into a pseudo-terminal until its effect is drawn. app.py has
start-up, and the chorale's frame rate and playback timing while sampling.

    uv run python benchmarks/studio.py
"""

import os
import re
import tempfile
import time
from functools import partial

import numpy as np
from app import READY, Terminal
from baseline import report

from descant_engine.music import Melody, Timeline
from descant_engine.music.editing import stepped
from descant_sessions import Session

UP, RIGHT = "\x1b[A", "\x1b[C"
PRESSES = 20


def chorale(session):
    session.studio.open("chorales/bwv359")


def long_melody(session):
    """Chorales end to end, in one key, for 2,000 notes."""
    chorales = session.corpora.melodies("chorales")
    tunes = [tune for tune in chorales if not tune.key.minor]
    pitches = np.concatenate([t.pitches - (t.key.tonic - 9 + 5) % 12 + 5 for t in tunes])[:2000]
    durations = np.concatenate([tune.durations for tune in tunes])[:2000]
    ends = np.append(np.concatenate([tune.phrase_ends for tune in tunes])[:1999], True)
    notes = {"durations": durations, "pitches": pitches, "phrase_ends": ends}
    like = session.melodies.find("chorales/bwv359")
    onsets, timeline = durations.cumsum() - durations, Timeline.of(like.bars, like.key)
    session.studio.open(Melody(like.name, onsets, **notes, timeline=timeline))


def crowd(session):
    """10,000 variants of one chorale. Random pitches stand in for sampled ones."""
    base, random = session.studio.open("chorales/bwv359").melody, np.random.default_rng(0)
    with session.store.write():
        for seed in range(10_000):
            variant = base.with_pitches(random.integers(62, 77, len(base)))
            session.melodies.save(variant, {"model": "E", "seed": seed}, base.name)


def time_keys(terminal, case, presses):
    """`presses` gives each key with the pattern that shows it has been answered."""
    times = []
    for key, sign in presses:
        terminal.read(0.25)
        times.append(terminal.type(key, sign))
    report(case, np.median(times), f"slowest {1000 * max(times):.0f} ms")


def measure(name, prepare, size):
    with Session() as session:
        began = time.perf_counter()
        prepare(session)
        if prepare is crowd:
            report("saving 10,000 variants", time.perf_counter() - began)
        session.studio.set({"sampler": "metropolis", "iterations": "1000000"})
    name, counts = f"{name}, {size[0]}x{size[1]}", range(2, 2 + PRESSES)
    began = time.perf_counter()
    with Terminal(*size) as terminal:
        terminal.read(60, b"bwv")
        report(f"{name}: until the melody shows", time.perf_counter() - began)
        # The first keys come while the model is still loading.
        time_keys(
            terminal, f"{name}: move, while loading", [(RIGHT, b"Note %d " % n) for n in counts[:8]]
        )
        terminal.type("\x1b[H", READY)
        terminal.read(3)
        time_keys(terminal, f"{name}: move", [(RIGHT, b"Note %d " % n) for n in counts])
        edits = [(UP, rb"\(edited\)"), ("u", rb"bwv359 \S+ A major")]
        time_keys(terminal, f"{name}: edit and undo", edits * (PRESSES // 2))
        if prepare is crowd:
            walk = [("]", rb"bwv359-%d \S+ A major" % n) for n in counts]
            time_keys(terminal, f"{name}: next variant", walk)
        terminal.type("s", b"Iteration 1 ")
        time_keys(terminal, f"{name}: step", [("s", b"Iteration %d " % n) for n in counts])
        terminal.type("r")
        frames = len(set(re.findall(rb"Iteration ([\d,]+) of", terminal.read(5))))
        report(f"{name}: a frame while sampling", 5 / frames, f"{frames / 5:.0f} a second")


def five_variants():
    """From asking until the first is drawn, and until the last is. The first round warms up."""
    with Session() as session:
        session.studio.open(session.composer.invent(bars=32, model="reel", seed=1)[0].melody.name)

    def in_app(terminal, made):
        terminal.type("v")
        first = terminal.type("\r", rb"melody-%d \S+ [A-G]" % (made + 2))
        return first, first + terminal.type("", b"%d variants" % (made + 5))

    def in_repl(terminal, made):
        first = terminal.type("variants 5\r", b"Made melody")
        return first, first + terminal.type("", b"Contour")

    for where, words, ready, ask in (
        ("app", (), READY, in_app),
        ("REPL", ["repl"], b"melody.*>", in_repl),
    ):
        with Terminal(120, 40, *words) as terminal:
            terminal.read(60, ready)
            times = []
            for made in range(0, 30, 5):
                times.append(ask(terminal, made))
                terminal.read(1)
        first, last = np.median(times[1:], axis=0)
        report(f"five variants of a 32-bar reel, {where}: the first", first)
        report(f"five variants of a 32-bar reel, {where}: all", last)


def history():
    with Session() as session:
        long_melody(session)
        size, notes = session.path.stat().st_size, np.random.default_rng(0).integers(2000, size=200)
        began = time.perf_counter()
        for note in notes:
            session.studio.edit("raise", partial(stepped, notes=[note], direction=1))
        seconds, grown = time.perf_counter() - began, session.path.stat().st_size - size
    report("200 edits of 2,000 notes", seconds, f"the session grows by {grown / 1000:,.0f} kB")


def first_run(folder):
    """With nothing cached: the chorales are read, and the engine compiled."""
    empty = {"DESCANT_CACHE": f"{folder}/cache", "NUMBA_CACHE_DIR": f"{folder}/numba"}
    os.environ.update(empty, DESCANT_SESSION=f"{folder}/first.db")
    began = time.perf_counter()
    with Terminal(80, 24) as terminal:
        terminal.read(120, b"bwv")
        report("first run: until the melody shows", time.perf_counter() - began)
        terminal.read(120, READY)
        report("first run: until its predictions show", time.perf_counter() - began)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TERM="xterm-256color")
        first_run(folder)
        for case in (five_variants, history):
            os.environ.update(DESCANT_SESSION=f"{folder}/{case.__name__}.db")
            case()
        cases = {"chorale": chorale, "2,000 notes": long_melody, "10,000 variants": crowd}
        for name, prepare in cases.items():
            for size in ((80, 24), (200, 60)):
                os.environ.update(DESCANT_SESSION=f"{folder}/{prepare.__name__}{size[0]}.db")
                measure(name, prepare, size)

"""Training, prediction and sampling: uv run python benchmarks/model.py"""

import json
import os
import subprocess
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from baseline import DESCANT, TABLE, report, timed, unit

from descant_engine.compose.settings import Settings
from descant_sessions import Session

IDYOM_EVALUATE, IDYOM_COMPOSE = 30, 250
"""IDyOM's times for the same jobs, in u."""


def shell(session, *arguments):
    """A whole process. Returns its peak memory."""
    command = [DESCANT, "--session", session.path, *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return f"{usage.ru_maxrss / 1024:.0f} MB"


def in_shell(task, session, *arguments, repeats=3):
    memory = shell(session, *arguments)
    report(f"shell: {task}", timed(lambda: shell(session, *arguments), repeats), memory)


def first_compose(folder):
    """With nothing cached: the chorales are read, and the engine compiled."""
    empty = {name: f"{folder}/{name}" for name in ("DESCANT_CACHE", "NUMBA_CACHE_DIR")}
    command = [DESCANT, "--session", f"{folder}/first.db", "compose", "--base", "chorales/bwv359"]
    run = partial(subprocess.check_output, command, env=os.environ | empty)
    report("shell: the first compose ever", timed(run, 1))


def as_reported(session, *arguments):
    """The median of the seconds that a command reports, each time in a new process."""
    command = [DESCANT, "--session", session.path, *arguments, "--json"]
    return median(json.loads(subprocess.check_output(command))["seconds"] for _ in range(9))


def against_idyom(task, idyom, seconds):
    report(task, seconds, f"about {idyom * unit() / seconds:,.0f} times IDyOM")


def joined(melodies, notes):
    durations = np.concatenate([melody.durations for melody in melodies])[:notes]
    return replace(
        melodies[0],
        onsets=np.cumsum(durations) - durations,
        durations=durations,
        pitches=np.concatenate([melody.pitches for melody in melodies])[:notes],
        phrase_ends=np.concatenate([melody.phrase_ends for melody in melodies])[:notes],
    )


def trained(models, corpus, system):
    """With its memory, which is otherwise built on first use."""
    model = models.train("big", corpus, system, force=True)
    return (model.style or model).memory


def main(session):
    models, composer, base = session.models, session.composer, "paper/bwv359"
    session.corpora.add("paper", [TABLE])
    essen = session.corpora.melodies("essen")
    session.corpora.create("tenth", essen[::10])
    # First, while this process is small: a child's peak memory starts at its parent's.
    evaluate = "evaluate", "--system", "D", "--corpus"
    in_shell("cross-validate D", session, *evaluate, "paper")
    seconds = as_reported(session, *evaluate, "paper")
    against_idyom("cross-validate D, as `evaluate` reports it", IDYOM_EVALUATE, seconds)
    in_shell("cross-validate D on Essen", session, *evaluate, "essen", repeats=1)
    for system in "DE":
        in_shell(
            f"compose with {system}",
            session,
            "compose",
            "--base",
            "chorales/bwv359",
            "--model",
            system,
        )
    in_shell(
        "train D on Essen",
        session,
        "train",
        "essen",
        "--corpus",
        "essen",
        "--system",
        "D",
        "--force",
    )
    in_shell("reopen it, and hear a melody", session, "surprise", base, "--model", "essen")
    session.melodies.export(essen[::8][:1000], table := session.path.with_name("stimuli.csv"))
    for model in ("listener", "D"):
        in_shell(
            f"surprise, 1,000 melodies, {model}",
            session,
            "surprise",
            table,
            "--model",
            model,
            "--csv",
        )
    report("shell: reproduce", timed(lambda: shell(session, "reproduce"), 1))

    for system in "DE":
        models.train(system.lower() * 2, "paper", system)
    seeds = iter(range(100))
    against_idyom(
        "5,000 iterations of D on bwv359",
        IDYOM_COMPOSE,
        timed(lambda: composer.compose(base, "dd", seed=next(seeds)), 9),
    )
    report("train E", timed(lambda: models.train("ee", "paper", "E", force=True), 3))
    report("a finished melody from E", timed(lambda: composer.compose(base, "ee")))
    report("a reel of 32 bars", timed(lambda: composer.invent(bars=32, model="reel", seed=1)))
    reel = composer.invent(bars=32, model="reel", seed=1)[0].melody.name
    report("a descant to it", timed(lambda: composer.descant(reel, "reel")))
    in_shell("five variants of it", session, "compose", "--base", reel, "--count", 5)
    session.corpora.create("some", essen[:300])
    report("train E on 300 songs", timed(lambda: models.train("few", "some", "E", force=True), 1))
    for iterations in 10, 100_000:
        session.studio.set({"model": "D", "seed": str(iterations)})
        session.studio.sampler.step(iterations)
        in_shell(f"a step after {iterations:,} iterations", session, "step")
    report("select viewpoints", timed(lambda: models.select("paper"), 1))
    for corpus in ("tenth", "essen"):
        for system in "DE":
            report(
                f"train {system} on {corpus}", timed(partial(trained, models, corpus, system), 1)
            )
        report(f"cross-validate D on {corpus}", timed(lambda c=corpus: models.evaluate(c, "D"), 1))
    report("reopen D on Essen", timed(lambda: Session(session.path).models.get("essen").memory, 3))
    for notes in (200, 2000):
        long = joined(essen, notes)
        report(f"surprise, {notes} notes", timed(lambda m=long: models.surprise(m, "ee")))
        report(f"compose with E, {notes} notes", timed(lambda m=long: composer.compose(m, "ee"), 1))
        steps = Settings(iterations=500)
        report(
            f"500 iterations of D, {notes} notes",
            timed(lambda m=long, s=steps: composer.compose(m, "dd", s), 1),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Session(Path(folder, "session.db")) as opened:
        first_compose(folder)
        main(opened)

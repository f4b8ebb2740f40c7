"""Building and analysing studies, and how well ratings steer and predict.

Run with `python benchmarks/studies.py`. Every rating here is synthetic.
"""

import subprocess
from itertools import count, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from baseline import DESCANT, report, timed

from descant_engine.compose.settings import Settings
from descant_engine.formats.spreadsheet import format_sheet
from descant_engine.study.descriptors import DESCRIPTORS, PAPER_WEIGHTS
from descant_engine.study.prediction import learn
from descant_engine.study.protocol import PAPER_BASES
from descant_engine.study.regression import eliminate_backwards
from descant_engine.study.synthetic import synthetic_ratings
from descant_sessions import Session


def sheets(folder, judges, stimuli):
    """Ratings of four systems, with one in twenty missing, and their descriptors."""
    random = np.random.default_rng(judges + stimuli)
    described = random.uniform(0, 2, (stimuli, len(DESCRIPTORS)))
    table = synthetic_ratings(described, PAPER_WEIGHTS, judges, random)
    rows = (
        [f"j{j}", j % 2, s + 1, f"s{s}", "ABCD"[s % 4], f"m{s // 4}", rating, int(known < 0.1)]
        for (j, s), value in np.ndenumerate(table)
        for rating, known in [("" if random.random() < 0.05 else value, random.random())]
    )
    columns = "judge order_group position stimulus system base rating recognised".split()  # noqa: SIM905
    ratings, descriptors = folder / "ratings.csv", folder / "descriptors.csv"
    ratings.write_text(format_sheet(columns, rows))
    rows = ([f"s{s}", *row] for s, row in enumerate(described.tolist()))
    descriptors.write_text(format_sheet(["stimulus", *DESCRIPTORS], rows))
    return ratings, "--descriptors", descriptors


def timings(session, folder):
    def process(*arguments):
        command = [DESCANT, "--session", session.path, *map(str, arguments)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def measure(task, *arguments):
        report(task, timed(lambda: process(*arguments), 3))

    names = (f"study-{number}" for number in count())
    report("study build, 28 melodies", timed(lambda: process("study", "build", next(names)), 3))
    for judges, stimuli in (16, 28), (200, 200), (2000, 200):
        files = sheets(folder, judges, stimuli)
        measure(f"analyse a CSV, {judges} judges by {stimuli}", "analyse", *files, "--json")

    session.studies.build("large", bases=50, iterations=50, seed=0)
    large = session.studies.simulate("large", 200, seed=0).name
    measure("analyse a study, 200 by 200", "analyse", large, "--json")
    measure("  as tables", "analyse", large)
    measure("  with its HTML report", "analyse", large, "--html", folder / "r.html", "--force")

    base = session.melodies.find(PAPER_BASES[0])
    steer = session.studies.steering(base, "chorales")
    report("10,000 steering calls", timed(lambda: [steer(base.pitches) for _ in range(10_000)]))
    report("appraise a melody", timed(lambda: session.studies.appraise(base, "chorales")))


def steering(session):
    print("\nMeans over the seven bases, seeds 1 to 3: points lost, then bits a note")
    originals = session.studies.rank(PAPER_BASES, "chorales")
    print(f"originals {np.mean([each.points_lost for each in originals]):.2f}")
    left_out = [each.melody for each in originals]
    for system, steer in product("ABCD", [None, "paper"]):
        settings = Settings(steer=steer)
        made = [
            each
            for base in PAPER_BASES
            for each in session.composer.compose(base, system, settings, 1, 3, left_out, False)
        ]
        ranked = session.studies.rank([each.melody for each in made], "chorales")
        lost, bits = [a.points_lost for a in ranked], [each.bits_per_note for each in made]
        print(
            f"{system} steered by {steer or 'nothing':<8} {np.mean(lost):5.2f} {np.mean(bits):5.2f}"
        )


def prediction(session):
    print("\nMedian error on unrated melodies, one synthetic judge, 200 draws")
    study = session.studies.build("pool", systems="CD", bases=60, iterations=1000, seed=0)
    pool, random = np.array([*study.descriptors().values()]), np.random.default_rng(0)
    for rated in 10, 15, 30, 60:
        errors = []
        for _ in range(200):
            described = random.permutation(pool)
            ratings = synthetic_ratings(described, PAPER_WEIGHTS, 1, random)[0].astype(float)
            predictor = learn(described[:rated], ratings[:rated])
            guesses = [predictor(described[rated:]), ratings[:rated].mean(), np.nan]
            if rated > len(DESCRIPTORS) + 1:
                columns = dict(zip(DESCRIPTORS, described[:rated].T, strict=True))
                fit = eliminate_backwards(columns, ratings[:rated]).final
                weights = [fit.terms[name].beta if name in fit.terms else 0 for name in DESCRIPTORS]
                guesses[2] = np.clip(fit.intercept.beta + described[rated:] @ weights, 1, 7)
            misses = [np.sqrt(np.mean((guess - ratings[rated:]) ** 2)) for guess in guesses]
            errors.append([predictor.error, *misses])
        line = "stated {:.2f}, ridge {:.2f}, the mean {:.2f}, backward AIC {:.2f}"
        print(f"{rated} rated:", line.format(*np.median(errors, axis=0)))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, Session(Path(scratch) / "session.db") as opened:
        timings(opened, Path(scratch))
        steering(opened)
        prediction(opened)

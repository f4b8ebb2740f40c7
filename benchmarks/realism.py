"""Can a classifier tell composed melodies from real ones?

    uv run --group benchmarks python benchmarks/realism.py [CORPUS or TABLE] [SYSTEM] [scrambled]

Each fold's melodies are held out of training, and given a variant with default settings. Scrambling
their pitches first hides their form and their last note too. The classifiers see only the
statistics below, which the sampler knows nothing of.
"""

import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from baseline import TABLE
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from descant_engine.compose.chain import Chain
from descant_engine.model.evaluation import deal
from descant_engine.model.kinship import tune_families
from descant_engine.model.model import Model
from descant_engine.model.systems import System
from descant_sessions import Session


def statistics(melody):
    pitches, steps = melody.pitches, np.diff(melody.pitches)
    degrees, moves = (pitches - melody.key.tonic) % 12, steps[steps != 0]
    phrases = [tuple(pitches[phrase]) for phrase in melody.phrases]
    cadences, leaps = degrees[melody.phrase_ends], np.flatnonzero(abs(steps[:-1]) > 2)
    found = {
        "range": np.ptp(pitches),
        "centre": pitches.mean(),
        "spread": pitches.std(),
        "highest": pitches.max(),
        "lowest": pitches.min(),
        "different pitches": len(set(pitches)),
        "chromatic": np.mean([pitch % 12 not in melody.key.scale for pitch in pitches]),
        "ends on the tonic": degrees[-1] == 0,
        "starts in the triad": degrees[0] in (0, 3, 4, 7),
        "first to last": pitches[-1] - pitches[0],
        "last interval": steps[-1],
        "mean interval": abs(steps).mean(),
        "largest interval": abs(steps).max(),
        "rising": np.mean(steps > 0),
        "turns": np.mean(moves[1:] * moves[:-1] < 0) if len(moves) > 1 else 0,
        "leaps reversed": np.sum(steps[leaps] * steps[leaps + 1] < 0) / max(len(leaps), 1),
        "place of the peak": pitches.argmax() / len(pitches),
        "peaks": np.mean(pitches == pitches.max()),
        "phrases that return": 1 - len(set(phrases)) / len(phrases),
        "phrase range": np.mean([np.ptp(phrase) for phrase in phrases]),
        "drift of phrases": np.std([np.mean(phrase) for phrase in phrases]),
        "cadences in the triad": np.isin(cadences, (0, 3, 4, 7)).mean(),
        "cadences on the tonic": np.mean(cadences == 0),
        "different cadences": len(set(cadences)) / len(cadences),
        "cadences by step down": np.isin(steps[melody.phrase_ends[1:]], (-1, -2)).mean(),
        "compressed size": len(zlib.compress(pitches.astype(np.uint8).tobytes())) / len(pitches),
    }
    found |= {f"interval {size}": np.mean(np.minimum(abs(steps), 8) == size) for size in range(9)}
    found |= {f"degree {degree}": np.mean(degrees == degree) for degree in range(12)}
    for size in (2, 3, 5, 8):
        runs = list(zip(*(pitches[start:] for start in range(size)), strict=False))
        found[f"different runs of {size}"] = len(set(runs)) / max(len(runs), 1)
    return found


def compose_all(melodies, system, scrambled):
    """A melody on each rhythm, and the length of its longest quotation."""

    def compose_fold(fold):
        model = Model(system, [m for index, m in enumerate(melodies) if index not in fold])
        for index in fold.tolist():
            base = melodies[index]
            if scrambled:
                base = base.with_pitches(np.random.default_rng(index).permutation(base.pitches))
            chain = Chain(model, base, seed=index)
            chain.run(chain.goal)
            made[index] = chain.melody, model.quotations.longest(chain.melody.pitches).length

    made = [None] * len(melodies)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(compose_fold, deal(len(melodies))))
    return zip(*made, strict=True)


def patterns(melody):
    """A second view, with no chosen statistic in it: which degrees and intervals follow which."""
    degrees = [f"{melody.key.mode}{(pitch - melody.key.tonic) % 12}" for pitch in melody.pitches]
    steps = np.diff(melody.pitches).tolist()
    runs = [
        tuple(each[at : at + size])
        for each in (degrees, steps)
        for size in (1, 2, 3)
        for at in range(len(each) - size + 1)
    ]
    return runs + [("cadence", degrees[phrase[-1]]) for phrase in melody.phrases]


def aucs(real, composed):
    """A tune's harmonisations stay in one fold, or a classifier could simply recognise them."""
    melodies = [*real, *composed]
    rows = np.array([list(statistics(melody).values()) for melody in melodies], float)
    counts = TfidfVectorizer(analyzer=lambda m: map(str, patterns(m)), min_df=3).fit_transform(
        melodies
    )
    labels, groups = np.arange(len(rows)) >= len(real), np.tile(tune_families(real), 2)
    classifiers = {
        "forest": (RandomForestClassifier(300, random_state=0), rows),
        "boosting": (HistGradientBoostingClassifier(max_depth=3, random_state=0), rows),
        "logistic": (make_pipeline(StandardScaler(), LogisticRegression(C=0.1)), rows),
        "logistic on patterns": (LogisticRegression(C=3), counts),
    }
    options = {"groups": groups, "cv": GroupKFold(5), "method": "predict_proba"}
    return {
        name: round(roc_auc_score(labels, cross_val_predict(*each, labels, **options)[:, 1]), 3)
        for name, each in classifiers.items()
    }


def main(source=TABLE, system="E", scrambled=""):
    with tempfile.TemporaryDirectory() as folder, Session(Path(folder, "s.db")) as session:
        real = [reading.melody for reading in session.melodies.read(source)]
    composed, quoted = compose_all(real, System.of(system), scrambled)
    print(f"System {system}, {len(real)} melodies. AUC:", aucs(real, composed))
    print(f"No quotation over 14 notes: {np.mean(np.array(quoted) <= 14):.0%}")
    print(f"{'':24}{'real':>8}{'composed':>10}")
    for name in ("ends on the tonic", "chromatic", "range", "mean interval", "phrases that return"):
        means = (
            np.mean([statistics(melody)[name] for melody in each]) for each in (real, composed)
        )
        print("{:24}{:8.3f}{:10.3f}".format(name, *means))


if __name__ == "__main__":
    main(*sys.argv[1:])

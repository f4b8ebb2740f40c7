"""Fit the networks that infer keys, barlines and phrases: `uv run python training/inference.py`.

They learn from music21's copy of the Essen folk songs, and from its Bach chorales outside
BWV 253-438. Barlines are also learned from its books of dance tunes. `benchmarks/inference.py`
measures them on what is held out here: some whole collections of Essen, and the 185 built-in
chorales. Any other setting of those 185 tunes is left out too. Settings were chosen with
`--validate`, which holds out a further share; it overwrites the weights too, so run again
without it.
"""

import sys
import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.special import expit, softmax

from descant_engine import built_in, formats
from descant_engine.errors import DescantError
from descant_engine.inference import classifiers, keys, phrases
from descant_engine.inference.barline_features import barline_features, shifts
from descant_engine.inference.line import top_line
from descant_engine.inference.signatures import COMMON_METERS
from descant_engine.music import Key, Melody, Timeline, ticks
from descant_engine.neural.optimiser import AdamW

HELD_OUT = ("ballad", "kinder", "lot", "han2", "test", "variant")
VALIDATION = ("fink", "altdeu20")
DANCE_BOOKS = ("oneills1850", "ryansMammoth", "airdsAirs")
CHORALE_WEIGHT = 10
OPENING = 8
BATCH, RATE = 512, 6e-3


def melody_of(score, key):
    part = score.parts[0]
    ends = np.append(part.phrase_ends[:-1], True)
    return Melody(
        score.name, part.onsets, part.durations, part.pitches, ends, Timeline.of(score.bars, key)
    )


def essen_key(score):
    """In the European collections K: names the tonic, and the third gives the mode."""
    if score.name.startswith(("han", "folkHaydn")) or not score.likely_key:
        return None
    degrees = (score.parts[0].pitches - score.likely_key.tonic) % 12
    return Key.of(
        score.likely_key.tonic, "minor" if (degrees == 3).sum() > (degrees == 4).sum() else "major"
    )


def opening(melody):
    """The first moves of a tune, by which its other settings are known."""
    on_beats = melody.pitches[melody.onsets % np.median(melody.durations) == 0]
    steps = np.diff(on_beats)
    return tuple(steps[steps != 0][:OPENING])


def other_chorales():
    for path in sorted((built_in.corpus_folder() / "bach").glob("bwv*.mxl")):
        (score,) = formats.read(path)
        sopranos = [part for part in score.parts if part.name == "Soprano"]
        if path.stem not in built_in.CHORALES and sopranos and sopranos[0].phrase_ends is not None:
            melody = melody_of(replace(score, parts=sopranos), built_in.cadence_key(score))
            if melody.key and len(melody) < 16 * melody.phrase_ends.sum():
                yield melody


def examples():
    """(melody, weight, whether its key is known, whether its barlines are)"""
    tested = {opening(built_in.chorale(name)) for name in built_in.CHORALES}
    found = [(melody, CHORALE_WEIGHT, True, True) for melody in other_chorales()]
    for book in built_in.essen_books():
        for score in [] if book.startswith(HELD_OUT) else built_in.essen_scores(book):
            key = essen_key(score)
            regular = score.metered and len(score.bars.changes) == 1
            found.append(
                (melody_of(score, key or score.likely_key or Key()), 1, bool(key), regular)
            )
    return [example for example in found if opening(example[0]) not in tested]


def fit(name, rows, units, penalty, epochs):
    """Fit to (features, labels, weight) rows, with an L2 penalty, and return the layers."""
    features = np.vstack([row[0] for row in rows], dtype=np.float32)
    labels = np.concatenate([row[1] for row in rows]).astype(int)
    weights = np.concatenate([np.full(len(row[1]), row[2], np.float32) for row in rows])
    random, outputs = np.random.default_rng(0), classifiers.OUTPUTS[name]
    hidden, output = f"{name}.hidden", f"{name}.output"
    layers = {
        layer: np.float32(random.normal(0, (2 / (above + below)) ** 0.5, (above + 1, below)))
        for layer, above, below in ((hidden, features.shape[1], units), (output, units, outputs))
    }
    targets = np.eye(outputs)[labels] if outputs > 1 else labels[:, None]
    batches = -(-len(labels) // BATCH)
    optimiser = AdamW(layers, RATE, epochs * batches)
    for _ in range(epochs):
        for batch in np.array_split(random.permutation(len(labels)), batches):
            active, logits = classifiers.forward(layers, name, features[batch])
            errors = (softmax(logits, axis=1) if outputs > 1 else expit(logits)) - targets[batch]
            errors = np.float32(errors * weights[batch, None])
            deltas = errors @ layers[output][:-1].T * (active > 0)
            optimiser.step(
                {
                    layer: np.vstack([x.T @ dy + penalty * layers[layer][:-1], dy.sum(axis=0)])
                    / weights[batch].sum()
                    for layer, x, dy in (
                        (hidden, features[batch], deltas),
                        (output, active, errors),
                    )
                }
            )
    return layers


def key_row(melody, weight):
    labels = (np.arange(12) == melody.key.tonic) * (1 + melody.key.minor)
    return keys.key_features(melody), labels, weight


def dance_tunes():
    for book in DANCE_BOOKS:
        for path in sorted((built_in.corpus_folder() / book).glob("*.abc")):
            with suppress(DescantError):
                scores = [s for s in formats.read(path) if s.metered and len(s.parts[0]) > OPENING]
                yield from ((top_line(s.parts[0], False), s.bars) for s in scores)


def barred_lines(data):
    """(line, metre, weight) for each tune up to any odd bar, and for some of their openings."""
    tunes = [(m.score().parts[0], m.bars, weight) for m, weight, _, regular in data if regular]
    tunes += [(line, bars, 1) for line, bars in dance_tunes()]
    random = np.random.default_rng(0)
    for line, bars, weight in tunes:
        if len(bars.changes) > 1:
            line = line.take(line.onsets < bars.changes[1][0])
        if len(line) > OPENING:
            yield line, bars.meter, weight
            if random.random() < 0.5:
                # A short tune ends as a phrase does, on a long note.
                waits = np.diff(line.onsets[:25], append=line.onsets[:25][-1])
                last = 5 + (waits[5:] * random.uniform(0.7, 1, len(waits) - 5)).argmax()
                yield line.take(np.arange(last + 1)), bars.meter, weight


def fit_barlines(data):
    rows = [row for tune in barred_lines(data) for row in barline_rows(*tune)]
    return fit("barlines", rows, 48, 0.01, 14)


def barline_rows(line, true, weight):
    """The true metre, and the common ones that group its beats otherwise."""
    for meter in dict.fromkeys([true, *COMMON_METERS]):
        moves = shifts(line, meter)
        related = (
            np.log2(meter.bar / true.bar) % 1 == 0 and np.log2(meter.pulse / true.pulse) % 1 == 0
        )
        if meter == true or not related:
            yield (
                barline_features(line, meter, moves),
                (moves == 0) & (meter == true),
                weight,
            )
        elif meter.bar > true.bar:
            yield (
                barline_features(line, meter, moves),
                moves % ticks(true.bar) == 0,
                weight / 2,
            )


def train(data):
    layers = fit("key", [key_row(m, weight) for m, weight, keyed, _ in data if keyed], 32, 0.1, 14)
    layers |= fit_barlines(data)
    local = [(phrases.local_features(m), m.phrase_ends, weight) for m, weight, _, _ in data]
    # The second network must see first opinions as unsure as those on a new melody.
    second = []
    for fold in range(3):
        first = fit(
            "phrase", [row for i, row in enumerate(local) if i // 8 % 3 != fold], 48, 0.05, 8
        )
        for i, (features, ends, weight) in enumerate(local):
            if i // 8 % 3 == fold:
                chances = expit(classifiers.forward(first, "phrase", features)[1][:, 0])
                context = phrases.context_features(data[i][0], chances)
                second.append((np.hstack([features, context], dtype=np.float32), ends, weight))
    layers |= fit("phrase", local, 48, 0.05, 8)
    classifiers.save(layers | fit("phrasing", second, 48, 0.05, 8))


def validate(data):
    def apart(melody, weight):
        chosen = weight > 1 and sum(opening(melody)) % 3 == 0
        return chosen or melody.name.startswith(VALIDATION)

    train([example for example in data if not apart(*example[:2])])
    for kind, size in (("chorales", CHORALE_WEIGHT), ("Essen", 1)):
        held = [m for m, weight, _, _ in data if apart(m, weight) and weight == size]
        found = [m.with_timeline(keys=((0.0, keys.find_key(m, m.score())),)) for m in held]
        right = np.mean(
            [
                (a.key.tonic, a.key.minor) == (b.key.tonic, b.key.minor)
                for a, b in zip(found, held, strict=True)
            ]
        )
        guess = np.concatenate([phrases.find_phrase_ends(m)[:-1] for m in found])
        truth = np.concatenate([m.phrase_ends[:-1] for m in held])
        f = 2 * (guess & truth).sum() / (guess.sum() + truth.sum())
        print(f"{kind} ({len(held)}): keys {right:.1%}, phrase F {f:.3f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    (validate if "--validate" in sys.argv else train)(examples())

"""Loops, modes, continuations, descants and small corpora.

uv run --group benchmarks python benchmarks/styles.py [CHECK...]
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
from baseline import SHARED
from harmony_faults import sounding
from tunes import chord_tones, finished, rhythm

from descant_engine import built_in, formats
from descant_engine.compose.invention import Brief, against, continued, invented
from descant_engine.compose.settings import Settings
from descant_engine.inference import interpret
from descant_engine.model.evaluation import deal_by_tune
from descant_engine.model.general.fine_tuning import familiar
from descant_engine.model.model import Model
from descant_engine.model.systems import LISTENER, SHIPPED, SYSTEMS
from descant_engine.music import Key
from descant_engine.threads import map_threads

STYLES = {name: Model(system) for name, system in SHIPPED.items() if name != LISTENER}


def drawn(model, draw, seed, iterations=None):
    start = draw(model.style, settings=Settings(iterations=iterations), seed=seed)
    return finished(model, start.melody, seed, start.settings, start.design)


def in_parallel(work, items):
    return map_threads(lambda item, _: work(item), list(items))


def chorales():
    return [built_in.chorale(name) for name in built_in.CHORALES]


def longest_loop(melody):
    """The most notes in a row that go round a pattern of one to four pitches."""
    runs = (
        np.diff(np.flatnonzero([1, *(melody.pitches[n:] != melody.pitches[:-n]), 1])).max() - 1 + n
        for n in range(1, 5)
    )
    return max(runs)


def loops():
    """Half are new tunes and half variants, after 0, 10 or 50 iterations, or a whole run."""
    bases, models = chorales(), list(STYLES.values())

    def draw(seed):
        model, iterations = models[seed // 8 % len(models)], (0, 10, 50, None)[seed % 4]
        if seed % 8 < 4:
            return drawn(model, partial(invented, brief=Brief()), seed, iterations)
        short = Settings(iterations=iterations if iterations != 0 else 100)
        return finished(model, bases[seed // 8 % len(bases)], seed, short)

    real = built_in.essen("boehme20") + bases
    for name, melodies in ("Drawn", in_parallel(draw, range(2000))), ("Real", real):
        commonest = max(Counter(each.pitches).most_common(1)[0][1] / len(each) for each in melodies)
        longest = max(map(longest_loop, melodies))
        print(f"{name}, {len(melodies)}: one pitch {commonest:.0%} at most; loop of {longest}")


def modes():
    for key, own in (Key.parse("E dorian"), 9), (Key.parse("A mixolydian"), 10):
        draw = partial(invented, brief=Brief(key))
        made = [drawn(model, draw, seed) for model in STYLES.values() for seed in range(5)]
        degrees = [(each.pitches - key.tonic) % 12 for each in made]
        have = np.mean([own in each for each in degrees])
        outside = np.mean(~np.isin(np.concatenate(degrees), key.degrees))
        print(f"{key}: {have:.0%} have its own degree; {outside:.2%} of notes are out of the mode")


def continuations():
    """Lead sheets' first four bars, where those have both rests and syncopation."""
    paths = sorted((SHARED / "tunes").glob("songs/*.*l"))
    songs = [interpret(score).melody for path in paths for score in formats.read(path)]
    kept = []
    for seed, song in enumerate(songs):
        opening = song.take(np.flatnonzero(song.onsets < song.bars.lines(song.end)[5]))
        opening = replace(opening, accompaniment=None).with_timeline(
            chords=(), repeats=(), endings=()
        )
        if len(opening) > 5 and _has_both(opening):
            whole = drawn(STYLES["song"], partial(continued, fragment=opening, bars=12), seed)
            kept.append(_has_both(whole.take(np.arange(len(opening), len(whole)))))
    print(f"Continuations with rests and syncopation: {sum(kept)} of {len(kept)}")


def _has_both(melody):
    found = rhythm(melody)
    return bool(found["rests"] and found["syncopated"])


def descants():
    """From a model that starts from weights with no chorale in them, and learns the other half."""
    tunes = chorales()
    learned, tested = ([tunes[index] for index in fold] for fold in deal_by_tune(tunes, 2))
    model = Model(SYSTEMS["E"], learned)
    for below in False, True:
        pairs = enumerate(tested[::3])
        made = in_parallel(
            lambda at, b=below: drawn(model, partial(against, tune=at[1], below=b), at[0]), pairs
        )
        found = sum(map(_against_the_tune, made), Counter())
        print(
            f"{len(made)} descants {'below' if below else 'above'}:"
            f" consonant {found['consonant'] / found['beats']:.1%},"
            f" doubling {found['doubling'] / found['beats']:.1%},"
            f" parallels {found['parallels'] / found['bars']:.4f} a bar,"
            f" chord tones {chord_tones(made):.1%}"
        )


def _against_the_tune(line):
    """A fourth counts as a dissonance."""
    both = replace(line.score(), parts=(*line.score().parts, line.accompaniment.parts[0]))
    times, pitches = sounding(both)
    apart, heard = abs(pitches[:, 0] - pitches[:, 1]) % 12, (pitches > 0).all(axis=1)
    beats = apart[heard & (line.bars.locate(times)[1] % line.meter.beat == 0)]
    similar = heard[1:] & heard[:-1] & (np.diff(pitches, axis=0).prod(axis=1) > 0)
    return Counter(
        beats=len(beats),
        bars=len(line.bars.lines(line.end)) - bool(line.bars.start),
        consonant=np.isin(beats, (0, 3, 4, 7, 8, 9)).sum(),
        doubling=(beats == 0).sum(),
        parallels=(similar & (np.diff(apart) == 0) & np.isin(apart[1:], (0, 7))).sum(),
    )


def ten_songs():
    """Five draws of ten from a collection's first half, scored on its second."""
    system = replace(SYSTEMS["E"], rhythm="unknown")
    for book in "kinder0", "lux", "han1":
        songs = built_in.essen(book)
        songs = [s for s, met in zip(songs, familiar("general", songs), strict=True) if not met]
        pool, tested = ([songs[index] for index in fold] for fold in deal_by_tune(songs, 2))
        models = [Model(system, pool[draw:50:5]) for draw in range(5)]
        bits = [model.predict(song).bits_per_note for model in models for song in tested]
        print(f"{book}: {np.mean(bits):.3f} bits a note on {len(tested)} songs")


if __name__ == "__main__":
    for check in modes, continuations, descants, ten_songs, loops:
        if check.__name__ in sys.argv or not sys.argv[1:]:
            check()

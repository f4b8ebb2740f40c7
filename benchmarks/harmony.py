"""The harmony figures in docs/accuracy.md, in about two minutes.

    uv run --group benchmarks python benchmarks/harmony.py

Settings were chosen on the Nottingham books that are not in `REPORTED`. Songs, hymns and chorales
are measured with weights that are trained here without them, or any other setting of their tunes.
"""

import re
import sys
import time
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from baseline import SHARED, report
from harmony_faults import faults
from sklearn.neural_network import MLPClassifier

from descant_engine import built_in, formats
from descant_engine.harmony.analysis import chords_of_parts, infer_chords
from descant_engine.harmony.beat_features import beat_features, block
from descant_engine.harmony.beats import Beats
from descant_engine.harmony.choir import choir
from descant_engine.harmony.chord_part import PATTERNS, chord_part
from descant_engine.harmony.chord_training import LabelledBeats
from descant_engine.harmony.harmoniser import Harmoniser
from descant_engine.harmony.vocabulary import chord_of
from descant_engine.inference import Choices, interpret
from descant_engine.model.kinship import Fingerprints
from descant_engine.music import Chord, in_force

sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
from harmony import sung_styles
from melody_corpus import read, sung

TUNES = SHARED / "tunes"
REPORTED = ("reelsh-l", "reelsm-q", "reelsr-t", "reelsu-z", "hpps", "waltzes")


def root_and_third(chord):
    third = [alter for degree, alter in chord.degrees if degree == 3]
    return None if chord.root is None else (7 * chord.root % 12, *third)


def agreement(melodies, find):
    """The share of the time under the source's chords in which `find` has their root and third."""
    same = []
    for melody in melodies:
        times = np.arange(melody.onsets[0], melody.end, 0.25)
        wanted, found = (
            [symbols[at] for at in in_force(chords, times)]
            for chords in (melody.timeline.chords, find(melody))
            for symbols in [[*(root_and_third(chord) for _, chord in chords), None]]
        )
        same += [a == b for a, b in zip(wanted, found, strict=True) if a]
    return f"{np.mean(same):.1%}"


def bare(melody):
    return melody.with_timeline(chords=())


def best(harmoniser):
    return lambda melody: harmoniser.harmonise(bare(melody))[0]


def tonic(melody):
    return tuple((at, Chord(key.fifths, "m" * key.minor)) for at, key in melody.timeline.keys)


def unrelated(melodies, others):
    ours, theirs = Fingerprints.of(melodies), Fingerprints.of(others)
    related = {at for other in others for at in ours.settings_of(other).tolist()}
    return [
        m for at, m in enumerate(melodies) if at not in related and not len(theirs.settings_of(m))
    ]


def roman_numerals():
    from music21 import converter

    same, used = [], 0
    for path in sorted((built_in.corpus_folder() / "bach" / "choraleAnalyses").glob("*.rntxt")):
        number = re.search(r"BWV: ([^s\s]+)", path.read_text())[1].replace("(2).12", ".12-2")
        (score,) = formats.read(path.parents[1] / f"bwv{number}.mxl")
        melody = interpret(score, Choices(part=1, key=built_in.cadence_key(score))).melody
        measures = converter.parse(path).recurse().getElementsByClass("Measure")
        numerals = [(m.number, each) for m in measures for each in m["RomanNumeral"]]
        lines = melody.bars.lines(melody.end)[::-1]
        bars = dict(zip(melody.bars.numbers(lines).tolist(), lines, strict=True))
        if numerals[-1][0] != max(bars):
            continue  # An edition that is barred differently.
        used += 1
        labels = [(bars[bar] + float(each.beat) - 1, each) for bar, each in numerals]
        shift = int(score.parts[-1].pitches[-1]) - numerals[-1][1].bass().pitchClass
        timeline = replace(melody.timeline, chords=infer_chords(melody))
        for beat in np.arange(melody.onsets[0], melody.end):
            numeral, chord = labels[in_force(labels, beat)][1], timeline.chord_at(beat)
            root, third = (
                (numeral.root().pitchClass + shift) % 12,
                numeral.semitonesFromChordStep(3),
            )
            same.append(root_and_third(chord) == (root, (third or 0) - 4))
    print(f"Analysis, against Roman numerals for {used} chorales: {np.mean(same):.1%} of beats")


def played(tunes):
    for pattern in PATTERNS:
        found = agreement(tunes, lambda m, p=pattern: chords_of_parts(m, (chord_part(m, p),)))
        print(f"Analysis, of Nottingham's chords played {pattern}: {found}")


def row(name, tunes, style, trained):
    found = (agreement(tunes, find) for find in (tonic, best(style), best(trained)))
    print(name, len(tunes), "tunes: tonic {}, built in {}, trained {}".format(*found))


def plain_network(training, tunes):
    """The yardstick: 64 units that see a half bar and its neighbours, with no sequence model."""
    inputs = (
        "group",
        "previous group",
        "next group",
        "group's first note",
        "half bar of four bars",
    )
    columns = np.r_[*map(block, (*inputs, "beats in bar", "compound", "minor"))]
    seen = LabelledBeats.of(training)
    network = MLPClassifier(64, alpha=0.3, learning_rate_init=3e-3, max_iter=60, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        network.fit(seen.features[:, columns], seen.states // 2 * 2)

    def find(melody):
        beats = Beats.of(melody.bars, melody.end)
        states = network.predict(beat_features(melody, beats)[:, columns]).tolist()
        onsets = zip(beats.onsets, states, strict=True)
        return tuple((at, chord_of(state, melody.timeline.key_at(at))) for at, state in onsets)

    print("A plain network, trained on the same tunes:", agreement(tunes, find))


def singable(name, scores):
    found = sum(map(faults, scores), Counter())
    print(
        f"{name}: {found['bars']} bars, {found['parallels'] / found['bars']:.4f} parallels a bar,",
        f"{found['out of range']} notes out of range, {found['crossings']} crossings,",
        *(
            f"{kind} {found[kind + ' resolved']}/{found[kind]}"
            for kind in ("sevenths", "leading notes")
        ),
    )


def timings(tunes):
    melody = next(m for m in tunes if str(m.meter) == "4/4" and m.bar_numbers[-1] == 32)
    harmoniser, part = Harmoniser.built_in("reel"), chord_part(melody)
    for task, work in {
        "chords for 32 bars": lambda: harmoniser.harmonise(melody),
        "five sequences for 32 bars": lambda: harmoniser.harmonise(melody, 5),
        "ranked chords at the cursor": lambda: harmoniser.ranked(melody, 16),
        "analysis of 32 bars": lambda: chords_of_parts(melody, (part,)),
        "accompaniment for 32 bars": lambda: chord_part(melody),
        "choir for 32 bars, with its chords": lambda: choir(bare(melody)),
        "training on 300 tunes": lambda: harmoniser.trained_on(tunes[:300]),
    }.items():
        started = time.process_time()
        work()
        report(task, time.process_time() - started)


def main():
    books = {
        path.stem: [melody for melody in read(path) if melody.timeline.chords]
        for path in sorted((TUNES / "nottingham").glob("*.abc"))
    }
    tested = [melody for book in REPORTED for melody in books[book]]
    timings(tested)
    roman_numerals()
    played(tested[::4])

    random = np.random.default_rng(0)
    others = unrelated([m for book in books if book not in REPORTED for m in books[book]], tested)
    reel = Harmoniser.built_in("reel")
    training = [others[at] for at in random.permutation(len(others))[:120]]
    trained = reel.trained_on(training)
    plain_network(training, tested)
    row("All dance tunes", tested, reel, trained)
    for style, prefix in {"reel": "reels", "hornpipe": "hpps", "waltz": "waltzes"}.items():
        tunes = [melody for book in REPORTED if book.startswith(prefix) for melody in books[book]]
        row(style, tunes, Harmoniser.built_in(style), trained)

    everything = list(sung(TUNES))
    held_out = everything[2::5]
    kept = set(unrelated([melody for _, melody in everything], [melody for _, melody in held_out]))
    styles = sung_styles([tune for tune in everything if tune[1] in kept])
    for style, harmoniser in styles.items():
        tunes = [melody for kind, melody in held_out if kind == style]
        found = (agreement(tunes, find) for find in (tonic, best(harmoniser)))
        print(style, len(tunes), "tunes: tonic {}, built in {}".format(*found))

    chorales = [melody for kind, melody in held_out if kind == "chorale"]
    singable("Choir, chorale tunes", (choir(bare(m), styles["hymn"]) for m in chorales))
    singable("Choir, songs' own chords", (choir(m) for kind, m in held_out if kind == "song"))
    singable("Choir, dance tunes' own chords", map(choir, tested[::4]))
    bach = (formats.read(built_in.corpus_folder() / "bach" / f"{m.name}.mxl")[0] for m in chorales)
    singable(
        "Bach's own",
        (
            replace(s, timeline=m.timeline)
            for s, m in zip(bach, chorales, strict=True)
            if len(s.parts) == 4
        ),
    )


if __name__ == "__main__":
    main()

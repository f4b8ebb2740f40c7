"""How well import infers what a file leaves out, on melodies that it was not fitted or tuned to.

The chorales are those of the reference table. The folk songs are the Essen collections that
`training/inference.py` holds out. The playing is simulated.
"""

import runpy
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from baseline import SHARED, TABLE

from descant_engine import built_in, formats
from descant_engine.inference import interpret
from descant_engine.inference.parts import ORCHESTRA, tune_part
from descant_engine.music import Part, Score, Timeline, ticks
from descant_engine.voices import learned
from descant_engine.voices.labels import read_labels

TRAINING, VOICES = (
    runpy.run_path(str(Path(__file__).parents[1] / "training" / script))
    for script in ("inference.py", "voices.py")
)


def bare(melody, **changes):
    """A melody with only its notes and barlines."""
    part = Part("", melody.onsets, melody.durations, melody.pitches)
    return replace(Score("", (part,), Timeline(melody.bars)), **changes)


def played(melody, random, jitter, rubato):
    """With Gaussian timing errors and uneven touch; with rubato, also at a wandering tempo."""
    waits = np.diff(melody.onsets, prepend=0)
    pace = np.exp(np.cumsum(random.normal(0, rubato, len(melody))))
    pace *= random.uniform(0.8, 1.25) if rubato else 1
    onsets = np.sort(np.cumsum(waits * pace) + random.normal(0, jitter, len(melody))).clip(0)
    durations = melody.durations * pace * random.uniform(0.7, 1.05, len(melody))
    return Score(
        "", (Part("", onsets, durations, melody.pitches),), Timeline(melody.bars), performed=True
    )


def rhythm_right(melody, found):
    """The share of the waits between notes that are right, allowing all to be halved or doubled."""
    if len(found) != len(melody):
        return 0
    true, waits = ticks(np.diff(melody.onsets)), np.diff(found.onsets)
    return max(np.mean(ticks(waits * scale) == true) for scale in (0.5, 1, 2))


def measure(name, melodies, keyed):
    print(f"{name}: {len(melodies)} melodies")
    found = [interpret(bare(melody)).melody for melody in melodies]
    pairs = [(a.key, b.key) for a, b, known in zip(found, melodies, keyed, strict=True) if known]
    right = np.mean([(a.tonic, a.minor) == (b.tonic, b.minor) for a, b in pairs])
    print(f"  key {right:.1%} of {len(pairs)}")
    guess, truth = (np.concatenate([m.phrase_ends[:-1] for m in ms]) for ms in (found, melodies))
    f = 2 * (guess & truth).sum() / (guess.sum() + truth.sum())
    print(f"  phrase ends, without the last: F {f:.3f}")

    regular = [m for m in melodies if len(m.bars.changes) == 1 and m.onsets[0] < m.meter.bar]
    for label, upbeat in (("pickup found", True), ("no pickup invented", False)):
        chosen = [m for m in regular if (m.onsets[0] > 0) == upbeat]
        cut = [bare(replace(m, onsets=m.onsets - m.onsets[0]), performed=True) for m in chosen]
        hits = [
            interpret(s).melody.onsets[0] == m.onsets[0] for s, m in zip(cut, chosen, strict=True)
        ]
        print(f"  {label} {np.mean(hits):.1%} of {len(chosen)}")

    random = np.random.default_rng(0)
    for label, rubato in (("to a click", 0), ("freely", 0.015)):
        takes = [(m, interpret(played(m, random, 0.03, rubato)).melody) for m in regular[:300]]
        print(f"  rhythm played {label} {np.mean([rhythm_right(*take) for take in takes]):.1%}")


def essen(books):
    scores = [
        s for b in built_in.essen_books() if b.startswith(books) for s in built_in.essen_scores(b)
    ]
    scores = [score for score in scores if score.metered]
    keys = [TRAINING["essen_key"](score) for score in scores]
    return list(map(TRAINING["melody_of"], scores, keys)), keys


def parts(name, pieces, finders):
    """How often each finder picks the part with most of the labelled melody, without part names."""
    hits = defaultdict(list)
    for piece, finder in zip(pieces, finders, strict=True):
        notes = piece.labels.notes
        nameless = tuple(replace(part, name="") for part in notes.score.parts)
        score = replace(notes.score, parts=nameless, performed=True)
        picks = {
            "rules": tune_part(score),
            "highest": np.argmax([part.pitches.mean() for part in score.parts]),
            "learned": learned.tune_part(score, finder),
        }
        for finder, pick in picks.items():
            hits[finder].append(pick == np.bincount(notes.parts, piece.labels.melody).argmax())
    print(f"{name}: the tune's part in {len(pieces)} pieces")
    for finder, right in hits.items():
        print(f"  {finder} {np.mean(right):.1%}")


def tune_parts():
    """The learned finder is trained again for each third of the works, without that third."""
    paths = sorted((SHARED / "voices" / "labelled").glob("*.csv.gz"))
    pieces = [VOICES["Piece"](path.name.partition(".")[0], read_labels(path)) for path in paths]
    # The rules' weights were set on the other pop songs, and on the first 30 movements.
    songs = [piece for piece in pieces if piece.source == "pop"][1::2]
    parts("Pop songs", songs, [learned.shipped()] * len(songs))
    works = sorted({piece.work for piece in pieces if piece.source != "pop"})
    finders = {}
    for fold in (works[n::3] for n in range(3)):
        finders |= dict.fromkeys(fold, VOICES["train"]([p for p in pieces if p.work not in fold]))
    movements = [piece for piece in pieces if piece.source == "hs"]
    for size, large in (("large", True), ("small", False)):
        chosen = [p for p in movements if (len(p.labels.notes.score.parts) >= ORCHESTRA) == large]
        parts(f"Orchestral, {size}", chosen, [finders[piece.work] for piece in chosen])


if __name__ == "__main__":
    chorales = [interpret(score).melody for score in formats.read(TABLE)]
    measure("Chorales", chorales, [True] * len(chorales))
    measure("Essen", *essen(TRAINING["HELD_OUT"]))
    tune_parts()

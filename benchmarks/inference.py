"""How well import infers what a file leaves out, on melodies that it was not fitted or tuned to.

The chorales are those of the reference table. The folk songs are the Essen collections that
`training/inference.py` holds out. The playing is real, and is scored by the reference data's own
script. To measure only that, pass `playing`.
"""

import os
import runpy
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from baseline import DESCANT, SHARED, TABLE

from descant_engine import built_in, formats
from descant_engine.inference import interpret
from descant_engine.inference.parts import ORCHESTRA, tune_part
from descant_engine.music import Part, Score, Timeline
from descant_engine.voices import learned
from descant_engine.voices.labels import read_labels

SHORT_TUNE = 12
TRAINING, VOICES = (
    runpy.run_path(str(Path(__file__).parents[1] / "training" / script))
    for script in ("inference.py", "voices.py")
)


def bare(melody, **changes):
    """A melody with only its notes and barlines."""
    part = Part("", melody.onsets, melody.durations, melody.pitches)
    return replace(Score("", (part,), Timeline(melody.bars)), **changes)


def playing():
    """Three songs in five and three of the four piano pieces were used to set the rules."""
    folder = SHARED / "played"
    score = runpy.run_path(str(folder / "score.py"))["score"]
    os.environ["PATH"] = f"{Path(DESCANT).parent}{os.pathsep}{os.environ['PATH']}"
    songs, piano = sorted(folder.glob("pop_*.mid")), sorted(folder.glob("piano_*.mid"))
    seen = {*songs[::5], *songs[2::5], *songs[4::5], *(p for p in piano if "op38" not in p.name)}
    for name, paths in (("Songs", songs), ("Piano", piano)):
        scores = {path: score(path) for path in paths}
        shares = {"tuned on": seen & {*paths}, "held out": {*paths} - seen, "all": paths}
        for share, chosen in shares.items():
            means = (f"{k} {np.mean([scores[p][k] for p in chosen]):.1%}" for k in scores[paths[0]])
            print(f"{name}, {share} ({len(chosen)}): {', '.join(means)}")


def pickups(melodies):
    """With the silence before the first note cut: whole, and then only the first notes."""
    regular = [m for m in melodies if len(m.bars.changes) == 1 and m.onsets[0] < m.meter.bar]
    for label, upbeat in (("pickup found", True), ("no pickup invented", False)):
        chosen, shares = [m for m in regular if (m.onsets[0] > 0) == upbeat], []
        for notes in (None, SHORT_TUNE):
            cut = [replace(m, onsets=m.onsets - m.onsets[0]).take(slice(notes)) for m in chosen]
            found = [interpret(bare(melody, performed=True)).melody.onsets[0] for melody in cut]
            shares.append(np.mean(np.equal(found, [m.onsets[0] for m in chosen])))
        print(f"  {label} {shares[0]:.1%} of {len(chosen)}; in {SHORT_TUNE} notes, {shares[1]:.1%}")


def dance_tunes():
    """Every other tune: some of the rest were used to set how readily barlines are moved."""
    books = sorted((SHARED / "tunes" / "nottingham").glob("*.abc"))
    return [interpret(score).melody for book in books for score in formats.read(book)[1::2]]


def measure(name, melodies, keyed):
    print(f"{name}: {len(melodies)} melodies")
    found = [interpret(bare(melody)).melody for melody in melodies]
    pairs = [(a.key, b.key) for a, b, known in zip(found, melodies, keyed, strict=True) if known]
    right = np.mean([(a.tonic, a.minor) == (b.tonic, b.minor) for a, b in pairs])
    print(f"  key {right:.1%} of {len(pairs)}")
    guess, truth = (np.concatenate([m.phrase_ends[:-1] for m in ms]) for ms in (found, melodies))
    f = 2 * (guess & truth).sum() / (guess.sum() + truth.sum())
    print(f"  phrase ends, without the last: F {f:.3f}")
    pickups(melodies)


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
    playing()
    if "playing" in sys.argv:
        sys.exit()
    chorales = [interpret(score).melody for score in formats.read(TABLE)]
    measure("Chorales", chorales, [True] * len(chorales))
    measure("Essen", *essen(TRAINING["HELD_OUT"]))
    print("Nottingham")
    pickups(dance_tunes())
    tune_parts()

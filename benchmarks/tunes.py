"""Do whole new tunes, and variants, pass for real ones? Do they fit their chords?

    uv run --group benchmarks python benchmarks/tunes.py [COLLECTION...]

Each half of a collection trains a model that is judged against the other half, with a tune's
settings on one side. The forest sees rhythm, pitch and the likeness of bars; the sampler knows
nothing of it. Settings were chosen on the two collections named `development`; docs/accuracy.md
says what else guided a choice.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from baseline import SHARED
from realism import statistics
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from descant_engine import formats
from descant_engine.compose.chain import Chain
from descant_engine.compose.invention import Brief, invented
from descant_engine.compose.settings import Settings
from descant_engine.inference import interpret
from descant_engine.model.evaluation import deal_by_tune
from descant_engine.model.general.fine_tuning import familiar, unfamiliar_stage
from descant_engine.model.general.style import suited
from descant_engine.model.kinship import tune_families
from descant_engine.model.model import Model
from descant_engine.model.systems import SHIPPED, SYSTEMS
from descant_engine.music import in_force

COLLECTIONS = {
    "development-reels": ["nottingham/reels[ad]-*.abc"],
    "development-others": [f"nottingham/{book}.abc" for book in ("ashover", "morris", "playford")],
    "reels": ["nottingham/reels[hmru]-*.abc"],
    "hornpipes": ["nottingham/hpps.abc"],
    "waltzes": ["nottingham/waltzes.abc"],
    "hymns": ["hymns/*.abc"],
}


def read(name):
    paths = sorted(path for glob in COLLECTIONS[name] for path in (SHARED / "tunes").glob(glob))
    melodies = [interpret(score).melody for path in paths for score in formats.read(path)]
    return [replace(melody, accompaniment=None) for melody in melodies]


def bar_likeness(melody):
    bars, offsets = melody.bars.locate(melody.onsets)
    numbers = range(int(melody.bars.start > 0), bars[-1] + 1)
    rhythms = [set(offsets[bars == n]) for n in numbers]
    notes = [set(zip(offsets[bars == n], melody.pitches[bars == n], strict=True)) for n in numbers]
    found = {}
    for kind, sets in ("rhythm", rhythms), ("notes", notes):
        found[f"different bars of {kind}"] = len(set(map(frozenset, sets))) / len(sets)
        for lag in 1, 2, 4, 8:
            shared = [
                len(a & b) / max(len(a | b), 1) for a, b in zip(sets, sets[lag:], strict=False)
            ]
            found[f"{kind} at {lag} bars"] = np.mean(shared or 0)
        found[f"{kind} of bars 1 and 5"] = len(sets) > 4 and sets[0] == sets[4]
    return found


def rhythm(melody):
    lengths, pulse = melody.durations / melody.meter.pulse, melody.meter.pulse
    offsets, half = melody.bars.locate(melody.onsets)[1], len(melody) // 2
    found = {
        "pickup": -melody.onsets[0] % melody.meter.bar,
        "notes a pulse": len(melody) * pulse / (melody.end - melody.onsets[0]),
        "last length": lengths[-1],
        "longest": lengths.max(),
        "different lengths": len(set(lengths.round(3))),
        "same length again": np.mean(np.diff(lengths) == 0),
        "rests": np.mean(np.diff(melody.onsets) > melody.durations[:-1] + 1e-6),
        "on a pulse": np.mean(offsets % pulse == 0),
        "syncopated": np.mean((offsets % pulse > 0) & (offsets % pulse / pulse + lengths > 1.001)),
        "tied": np.mean(offsets + melody.durations > melody.meter.bar + 1e-6),
        "rise of the second half": melody.pitches[half:].mean() - melody.pitches[:half].mean(),
    }
    classes = np.digitize(lengths, [0.3, 0.4, 0.6, 0.9, 1.2, 1.7, 2.5])
    return found | {f"length {kind}": np.mean(classes == kind) for kind in range(8)}


def describe(melody):
    return statistics(melody) | rhythm(melody) | bar_likeness(melody)


def auc(real, composed):
    """And the three statistics that differ most, in the real tunes' standard deviations."""
    rows = np.array([list(describe(melody).values()) for melody in (*real, *composed)], float)
    labels, groups = np.arange(len(rows)) >= len(real), np.tile(tune_families(real), 2)
    options = {"groups": groups, "cv": GroupKFold(5), "method": "predict_proba"}
    chances = cross_val_predict(
        RandomForestClassifier(200, random_state=0), rows, labels, **options
    )
    gaps = (rows[labels].mean(axis=0) - rows[~labels].mean(axis=0)) / (
        rows[~labels].std(axis=0) + 0.02
    )
    names = list(describe(real[0]))
    widest = ", ".join(f"{names[at]} {gaps[at]:+.1f}" for at in np.argsort(-abs(gaps))[:3])
    return f"{roc_auc_score(labels, chances[:, 1]):.2f} ({widest})"


def chord_tones(melodies):
    """The share of the notes on a pulse that are in their chord."""
    hits = []
    for melody in melodies:
        chords, on = (
            melody.timeline.chords,
            melody.bars.locate(melody.onsets)[1] % melody.meter.pulse == 0,
        )
        pairs = zip(melody.pitches[on], in_force(chords, melody.onsets[on]), strict=True)
        hits += [
            pitch % 12 in chords[at][1].tones
            for pitch, at in pairs
            if at >= 0 and chords[at][1].tones
        ]
    return np.mean(hits)


def finished(model, base, seed, settings=None, design=None):
    chain = Chain(model, base, settings or Settings(), seed, design=design)
    chain.run(chain.goal)
    return chain.melody


def judged(training, test):
    """For each test tune: a new one in its key, metre and length; variants; and the copying."""
    model, results = Model(SYSTEMS["E"], training), []
    for seed, melody in enumerate(test):
        bars = len(melody.bars.lines(melody.end)) - (melody.bars.start > 0)
        start = invented(model.style, Brief(melody.key, melody.meter, bars), Settings(), seed)
        new = finished(model, start.melody, seed, start.settings, start.design)
        bare = finished(model, melody.with_timeline(chords=()), seed)
        default = finished(Model(SHIPPED[suited([melody])]), melody, seed)
        copied = model.quotations.longest(new.pitches).length
        results.append((melody, new, bare, finished(model, melody, seed), default, copied))
    return results


def main(names):
    for name in names:
        melodies = read(name)
        met = familiar(unfamiliar_stage(melodies), melodies)
        melodies = [melody for melody, known in zip(melodies, met, strict=True) if not known]
        halves = [[melodies[index] for index in fold] for fold in deal_by_tune(melodies, 2)]
        with ThreadPoolExecutor(2) as pool:
            results = [row for half in pool.map(judged, halves, halves[::-1]) for row in half]
        real, new, bare, fitted, default, copied = zip(*results, strict=True)
        print(f"{name}: {len(real)} tunes, from the {unfamiliar_stage(melodies)} weights")
        print(f"  AUC of new tunes            {auc(real, new)}")
        print(f"  AUC of variants             {auc(real, fitted)}")
        print(f"  The same, with no chords    {auc(real, bare)}")
        print(f"  Copy 18 notes or fewer      {np.mean(np.array(copied) <= 18):.0%}")
        shares = "real {:.3f}, trained {:.3f}, built in {:.3f}"
        print(
            "  Chord tones on a pulse     ",
            shares.format(*map(chord_tones, (real, fitted, default))),
        )


if __name__ == "__main__":
    main(sys.argv[1:] or [name for name in COLLECTIONS if not name.startswith("development")])

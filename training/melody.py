"""Train the shipped melody weights, in about a quarter of an hour on one core.

    uv run python training/melody.py TUNES_FOLDER

Each stage is saved as it ends, and `--from-foundation` goes on from the first.
"""

import argparse
import gzip
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from melody_augmentation import RANDOM, another_setting, in_other_modes, in_other_styles
from melody_corpus import Styled, gather

from descant_engine.compose.target import SHARPNESS
from descant_engine.harmony.harmoniser import Harmoniser
from descant_engine.model.general.frame import Frame
from descant_engine.model.general.inputs import Known
from descant_engine.model.general.network import Examples
from descant_engine.model.general.outline import Outline
from descant_engine.model.general.place import STYLES
from descant_engine.model.general.residual import fit_residual
from descant_engine.model.general.training import (
    Schedule,
    Tune,
    pitch_examples,
    rhythm_examples,
    train,
    tunes_of,
)
from descant_engine.model.general.weights import SHIPPED, Weights, shipped
from descant_engine.model.kinship import Fingerprints, tune_families
from descant_engine.model.systems import TEMPOS
from descant_engine.music import Melody, Meter

FOUNDATION = Schedule(
    16, 0.003, 512, dropout=0.15, weight_decay=0.3, listening=0.2, recalling=0.55, planning=0.75
)
GENERAL = Schedule(
    1, 0.001, 512, dropout=0.25, weight_decay=0.3, listening=0.25, recalling=0.35, planning=0.75
)
SUNG_TIMES = 4
"""The sung tunes are few, so they come so many times. More often, and they are learned by heart."""


def in_collections(tunes: Sequence[Tune], frames: Sequence[Frame]) -> Examples:
    """As a user's tunes come: a few or hundreds, in one style, and some in several settings."""
    parts = []
    for style in range(len(STYLES)):
        waiting = [at for at, tune in enumerate(tunes) if tune.frame.style == style]
        while waiting:
            size = int(8 * 40 ** RANDOM.random())
            chosen, waiting = waiting[:size], waiting[size:]
            own = [tunes[at] for at in chosen]
            others = [another_setting(tune.melody) for tune in own if RANDOM.random() < 0.15]
            parts.append(pitch_examples(own, [frames[at] for at in chosen], others))
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def trained(start: Weights, tunes: list[Styled], schedule: Schedule) -> Weights:
    def report(task: str, done: int, total: int) -> None:
        if done % 1000 == 0:
            print(f"{done:,} of {total:,} steps", flush=True)

    numbers = {melody: at for at, (_, melody) in enumerate(tunes)}
    ready = [Tune.of(melody, STYLES.index(style), numbers[melody]) for style, melody in tunes]
    return Weights(
        train(start.pitch, in_collections, ready, schedule, report),
        train(
            start.rhythm,
            rhythm_examples,
            ready,
            replace(schedule, epochs=schedule.epochs + 1),
            report,
        ),
    )


def harmonised(style: str, melody: Melody) -> Styled:
    """The books have no chords, so the foundation learns from model-labelled ones."""
    harmoniser = Harmoniser.built_in("song" if style == "lied" else "jig")
    sequences = harmoniser.harmonise(melody, count=2, seed=int(RANDOM.integers(2**31)))
    return style, melody.with_timeline(chords=sequences[RANDOM.integers(len(sequences))])


def few_settings(tunes: list[Styled]) -> list[Styled]:
    """Bach set some tunes ten times."""
    families = tune_families([melody for _, melody in tunes])
    return [tune for at, tune in enumerate(tunes) if (families[:at] == families[at]).sum() < 2]


def waltzes(sung: list[Styled]) -> list[Styled]:
    """The books have only airs and minuets in 3/4. The songs in 3/4 are true waltzes."""
    return [("waltz", m) for style, m in sung if style == "song" and m.meter == Meter(3, 4)]


def describe_styles(weights: Weights, tunes: list[Styled]) -> None:
    """Each style's compass, keys and residual, and the outlines of its tunes that close."""
    described = {}
    for style in TEMPOS:
        own = [melody for name, melody in tunes if name == style]
        outlines = (outline for outline in map(Outline.of, own) if outline)
        unaided = [
            tune._replace(frame=tune.frame._replace(known=tune.frame.known & ~Known.CORPUS.value))
            for tune in tunes_of(own, STYLES.index(style))
        ]
        residual = fit_residual(weights.pitch, unaided, SHARPNESS, notes=600_000)
        described[style] = {
            "residual": residual.astype(float).round(3).tolist(),
            "compass": np.percentile(np.concatenate([m.pitches for m in own]), [0.3, 99.7])
            .astype(int)
            .tolist(),
            "key": str(Counter(melody.key for melody in own).most_common(1)[0][0]),
            "meters": Counter(str(melody.meter) for melody in own),
            "outlines": [o.to_json() for o in outlines if o.roles[-1].closed == 1 and len(o) <= 64],
        }
    (SHIPPED / "styles.json.gz").write_bytes(gzip.compress(json.dumps(described).encode(), mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("tunes", type=Path)
    parser.add_argument("--from-foundation", action="store_true")
    arguments = parser.parse_args()
    books, sung = gather(arguments.tunes)
    SHIPPED.mkdir(exist_ok=True)
    originals = [*books, *sung, *waltzes(sung)]
    general, foundation = (Fingerprints.of([m for _, m in part]).samples for part in (sung, books))
    np.savez_compressed(SHIPPED / "fingerprints.npz", general=general, foundation=foundation)
    sung = few_settings(sung)
    books = [harmonised(*tune) for tune in books + in_other_modes(books) + in_other_styles(books)]
    if not arguments.from_foundation:
        weights = trained(Weights.untrained(), books, FOUNDATION)
        (SHIPPED / "foundation.npz").write_bytes(weights.to_bytes())
    weights = trained(
        shipped("foundation"),
        books + sung * SUNG_TIMES + waltzes(sung) * SUNG_TIMES + in_other_modes(sung * SUNG_TIMES),
        GENERAL,
    )
    (SHIPPED / "general.npz").write_bytes(weights.to_bytes())
    describe_styles(weights, originals)


if __name__ == "__main__":
    main()

"""Train the weights behind `descant voices --method learned`, or measure them on held-out works.

    python training/voices.py train FOLDER      write the weights into the package
    python training/voices.py develop FOLDER    hold out the development works, to try a change
    python training/voices.py validate FOLDER   hold out every work in turn, and print the report

FOLDER holds labelled tables, named hs_* (Hauptstimme), s3_* (Symbolic Symphony Set) and pop_*
(POP909). The pop_ tables are only ever measured.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple, Self

import click
import numpy as np
from threadpoolctl import threadpool_limits

from descant_engine.arrays import Bools, Float32s, Floats, Ints
from descant_engine.neural.optimiser import AdamW
from descant_engine.voices import learned
from descant_engine.voices.ensemble import Networks, forward, standardised
from descant_engine.voices.features import NoteFeatures
from descant_engine.voices.labels import Labels, read_labels
from descant_engine.voices.parameters import MEASURE, WINDOW
from descant_engine.voices.prominence import Prominence, highest_notes
from descant_engine.voices.top_notes import TopNotes

MASS = "hs_bach-bwv-232"
DEVELOPMENT = {
    MASS,
    "hs_bach-bwv-1048",
    "hs_beethoven-op-21",
    "hs_beethoven-op-55",
    "hs_brahms-op-73",
}
"""The only works whose scores may guide a choice of feature or setting."""
FOLDS = 5
NETWORKS, UNITS = 4, 48
STEPS, WARM_UP, RATE, DECAY = 3500, 100, 0.002, 0.1
NOISE, DROPOUT = 0.3, 0.25
EXCERPTS, MOMENTS = 16, 5
"""A step learns from so many excerpts, each of so many onsets."""
QUESTIONS = np.array([1, 0.3])
"""How much each of the networks' two answers counts in the loss."""


class Example(NamedTuple):
    """A column for each note, in order of time."""

    table: Float32s
    moments: Ints
    truth: Bools
    weights: Floats

    @classmethod
    def of(cls, labels: Labels, questions: Floats) -> Self:
        notes, places = learned.in_neutral_order(labels.notes)
        features, order = NoteFeatures(notes), np.argsort(notes.starts, kind="stable")
        truth = np.array([labels.melody, labels.melody | labels.doubles])[:, places[order]]
        weights = np.broadcast_to(questions[:, None], truth.shape)
        return cls(features.table()[:, order], features.moment.ids[order], truth, weights)

    def excerpt(self, random: np.random.Generator, place: int) -> "Example":
        """A few moments, numbered for their place in a batch."""
        first = random.integers(max(1, self.moments[-1] + 2 - MOMENTS))
        span = slice(*self.moments.searchsorted([first, first + MOMENTS]))
        table, moments, truth, weights = (column[..., span] for column in self)
        return Example(table, moments - first + place * MOMENTS, truth, weights)


@dataclass(frozen=True, eq=False)
class Piece:
    name: str
    labels: Labels

    @property
    def source(self) -> str:
        return self.name.partition("_")[0]

    @property
    def work(self) -> str:
        """The name as far as its catalogue number, without the movement."""
        return re.split(r"(?<=\d)-", self.name)[0]

    @cached_property
    def examples(self) -> list[Example]:
        """The piece as written, and arranged for fewer players."""
        random = np.random.default_rng(list(self.name.encode()))
        # S3 marks every part that has the tune, so it cannot teach which one to name.
        questions = QUESTIONS * [self.source == "hs", 1]
        versions = self.labels, arranged(self.labels, random)
        return [Example.of(labels, questions) for labels in versions]


def arranged(labels: Labels, random: np.random.Generator) -> Labels:
    """In another key and tempo, and without most of the parts that seldom have the tune."""
    notes, score = labels.notes, labels.notes.score
    shares = np.bincount(notes.parts, labels.melody, len(score.parts)) / labels.melody.sum()
    kept = (shares >= min(0.08, shares.max())) | (random.random(len(shares)) < 0.4)
    shift, haste = random.integers(-5, 3), 2 ** random.uniform(-0.8, 0.6)
    parts = (replace(part, pitches=part.pitches + shift) for part in compress(score.parts, kept))
    tempos = tuple((onset, haste * tempo) for onset, tempo in score.timeline.tempos)
    fewer, left = (
        TopNotes.of(
            replace(score, parts=tuple(parts), timeline=replace(score.timeline, tempos=tempos))
        ),
        kept[notes.parts],
    )
    return Labels(fewer, labels.melody[left], labels.doubles[left])


def train(pieces: list[Piece]) -> Networks:
    examples = [one for piece in pieces if piece.source in ("hs", "s3") for one in piece.examples]
    sample = np.hstack([example.table[:, ::19] for example in examples])
    scale = sample.mean(axis=1), np.maximum(sample.std(axis=1), 0.01)
    networks = [_fit(examples, scale, np.random.default_rng(seed)) for seed in range(NETWORKS)]
    return Networks(*scale, *map(np.array, zip(*networks, strict=True)))


def _fit(
    examples: list[Example], scale: tuple[Float32s, Float32s], random: np.random.Generator
) -> list[Float32s]:
    """AdamW on cross-entropy, with noise and dropout on the features, and averaged weights."""
    count = len(scale[0])
    layers = {
        name: np.float32(random.normal(0, size / np.sqrt(rows), (rows + 1, columns)))
        for name, rows, columns, size in (("hidden", count, UNITS, 0.5), ("output", UNITS, 2, 0.1))
    }
    layers["output"][-1] = -2  # Most notes are not melody.
    decay = dict.fromkeys(layers, DECAY)
    optimiser = AdamW(layers, RATE, STEPS, WARM_UP, decay, final_share=0.2, betas=(0.9, 0.995))
    means = [np.zeros_like(layer) for layer in layers.values()]
    # By the root of its length, so that long finales do not drown the rest.
    chances = np.sqrt([example.table.shape[1] for example in examples])
    draws = random.choice(len(examples), (STEPS, EXCERPTS), p=chances / chances.sum())
    noise = NOISE * random.standard_normal((10_000, count), dtype=np.float32)
    for step, drawn in enumerate(draws, 1):
        excerpts = [examples[one].excerpt(random, place) for place, one in enumerate(drawn)]
        table, moments, truth, weights = map(np.hstack, zip(*excerpts, strict=True))
        inputs = standardised(table, *scale) + random.choice(noise, len(moments))
        inputs *= (random.random(count) > DROPOUT) / np.float32(1 - DROPOUT)
        units, answers = forward(inputs, moments, **layers)
        errors = np.float32((answers - truth) * weights).T
        deltas = (errors @ layers["output"][:-1].T) * (units > 0)
        optimiser.step({"hidden": _gradient(inputs, deltas), "output": _gradient(units, errors)})
        for mean, layer in zip(means, layers.values(), strict=True):
            mean += min(1, 5 / step) * (layer - mean)
    return means


def _gradient(inputs: Float32s, errors: Float32s) -> Float32s:
    return np.vstack([inputs.T @ errors, errors.sum(axis=0)])


def measure(piece: Piece, networks: Networks) -> list[float]:
    """Strict and tolerant F for the paper's method, the highest note and the learned method."""
    labels, notes = piece.labels, piece.labels.notes
    foregrounds = (
        Prominence.of(notes, MEASURE, WINDOW).foreground,
        highest_notes(notes),
        learned.learned_foreground(notes, networks),
    )
    return [f(chosen).f for chosen in foregrounds for f in (labels.strict, labels.tolerant)]


def report(title: str, rows: list[list[float]]) -> None:
    pairs = np.mean(rows, axis=0).reshape(-1, 2)
    print(f"{title:28}{len(rows):6}", *(f"  {s:.3f} / {t:.3f}" for s, t in pairs), flush=True)


@click.command(help=__doc__)
@click.argument("job", type=click.Choice(["train", "develop", "validate"]))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(job: str, folder: Path) -> None:
    threadpool_limits(1)  # The batches are too small to share out.
    paths = sorted(folder.glob("*_*.csv*"))
    pieces = [
        Piece(path.name.partition(".")[0], read_labels(path, by_voice=True)) for path in paths
    ]
    if job == "train":
        train(pieces).save(learned.WEIGHTS)
        return
    works = sorted({piece.work for piece in pieces if piece.source != "pop"})
    folds = [set(works[n::FOLDS]) for n in range(FOLDS)]
    if job == "develop":
        folds = [{MASS}, DEVELOPMENT - {MASS}]
    print(f"{'held out':28}pieces   {'entropy':16}{'highest':16}learned (strict / tolerant F)")
    scores = {}
    for fold in folds:
        networks = train([piece for piece in pieces if piece.work not in fold])
        scores |= {piece: measure(piece, networks) for piece in pieces if piece.work in fold}
    if job == "validate":
        scores |= {p: measure(p, learned.shipped()) for p in pieces if p.source == "pop"}
    groups = defaultdict(list)
    for piece, row in scores.items():
        groups[f"all {piece.source}"].append(row)
        if piece.source == "hs":
            groups[piece.work].append(row)
            groups[f"all hs, {'in' if piece.work in DEVELOPMENT else 'not in'} dev"].append(row)
    for title in sorted(groups):
        report(title, groups[title])


if __name__ == "__main__":
    main()

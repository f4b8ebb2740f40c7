"""Train the weights behind `descant voices --method learned`, or measure them on held-out works.

    python training/voices.py train FOLDER      write the weights into the package
    python training/voices.py develop FOLDER    hold out the development works, to try a change
    python training/voices.py validate FOLDER   hold out every work in turn, and print the report

FOLDER holds labelled tables, named hs_* (Hauptstimme), s3_* (Symbolic Symphony Set) and pop_*
(POP909). The pop_ tables are only ever measured.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import click
import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from descant_engine.arrays import Bools
from descant_engine.voices import learned
from descant_engine.voices.features import Table, features
from descant_engine.voices.forest import Forest
from descant_engine.voices.labels import Labels, read_labels
from descant_engine.voices.prominence import Prominence, highest_notes
from descant_engine.voices.settings import MEASURE, WINDOW

DEVELOPMENT = {
    "hs_bach-bwv-232",
    "hs_bach-bwv-1048",
    "hs_beethoven-op-21",
    "hs_beethoven-op-55",
    "hs_brahms-op-73",
}
"""The only works whose scores may guide a choice of feature or setting."""
FOLDS = 5
TREES, DEPTH = 250, 6
NOTES_EACH = 5000
"""The most that one piece gives, so that long finales do not drown the rest."""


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
    def examples(self) -> tuple[Table, Bools, Bools]:
        """A sample of its notes: their features, which are marked, and which are doublings."""
        notes, order = learned.in_neutral_order(self.labels.notes)
        random = np.random.default_rng(list(self.name.encode()))
        drawn = random.permutation(len(notes))[:NOTES_EACH]
        flags = self.labels.melody[order[drawn]], self.labels.doubles[order[drawn]]
        return features(notes)[:, drawn], *flags


def train(pieces: list[Piece]) -> Forest:
    # S3 marks every part that has the tune, so it cannot teach which one to name.
    table, melody, _ = _examples(pieces, "hs")
    named = _boost(table, melody)
    table, melody, doubles = _examples(pieces, "hs", "s3")
    carried = _boost(table, melody | doubles)
    return Forest(*map(np.concatenate, zip(named, carried, strict=True)))


def _examples(pieces: list[Piece], *sources: str) -> list[np.ndarray]:
    examples = [piece.examples for piece in pieces if piece.source in sources]
    return [np.hstack(arrays) for arrays in zip(*examples, strict=True)]


def _boost(table: Table, answers: Bools) -> Forest:
    booster = HistGradientBoostingClassifier(
        learning_rate=0.07,
        max_iter=TREES,
        max_depth=DEPTH,
        max_leaf_nodes=None,
        min_samples_leaf=100,
        l2_regularization=20,
        max_features=0.15,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    ).fit(table.T, answers)
    forest, sample = _as_forest(booster), table[:, ::50].copy()
    expected = booster.predict_proba(sample.T)[:, 1]
    np.testing.assert_allclose(forest.probabilities(sample)[0], expected, atol=1e-4)
    return forest


def _as_forest(booster: HistGradientBoostingClassifier) -> Forest:
    """Reads scikit-learn's private arrays, which is why `_boost` checks the result."""
    splits = 2**DEPTH - 1
    nodes = np.empty((TREES, 2 * splits + 1), booster._predictors[0][0].nodes.dtype)
    for heap, (tree,) in zip(nodes, booster._predictors, strict=True):
        heap[0] = tree.nodes[0]
        for place, node in enumerate(heap[:splits]):
            # An early leaf is repeated down to the full depth.
            children = node if node["is_leaf"] else tree.nodes[[node["left"], node["right"]]]
            heap[2 * place + 1 : 2 * place + 3] = children
    exact = nodes["num_threshold"][:, :splits]
    thresholds = exact.astype(np.float32)
    thresholds = np.where(thresholds > exact, np.nextafter(thresholds, -np.inf), thresholds)
    leaves = nodes["value"][:, splits:] + booster._baseline_prediction.item() / TREES
    columns = nodes["feature_idx"][:, :splits].astype(np.uint8)
    return Forest(columns[None], thresholds[None], leaves.astype(np.float32)[None])


def measure(piece: Piece, forest: Forest) -> list[float]:
    """Strict and tolerant F for the paper's method, the highest note and the learned method."""
    labels, notes = piece.labels, piece.labels.notes
    foregrounds = (
        Prominence.of(notes, MEASURE, WINDOW).foreground,
        highest_notes(notes),
        learned.learned_foreground(notes, forest),
    )
    return [f(chosen).f for chosen in foregrounds for f in (labels.strict, labels.tolerant)]


def report(title: str, rows: list[list[float]]) -> None:
    pairs = np.mean(rows, axis=0).reshape(-1, 2)
    print(f"{title:28}{len(rows):6}", *(f"  {s:.3f} / {t:.3f}" for s, t in pairs), flush=True)


@click.command(help=__doc__)
@click.argument("job", type=click.Choice(["train", "develop", "validate"]))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(job: str, folder: Path) -> None:
    paths = sorted(folder.glob("*_*.csv*"))
    pieces = [Piece(path.name.partition(".")[0], read_labels(path)) for path in paths]
    if job == "train":
        train(pieces).save(learned.WEIGHTS)
        return
    works = sorted({piece.work for piece in pieces if piece.source != "pop"})
    folds = [DEVELOPMENT] if job == "develop" else [set(works[n::FOLDS]) for n in range(FOLDS)]
    print(f"{'held out':28}pieces   {'entropy':16}{'highest':16}learned (strict / tolerant F)")
    scores = {}
    for fold in folds:
        forest = train([piece for piece in pieces if piece.work not in fold])
        scores |= {piece: measure(piece, forest) for piece in pieces if piece.work in fold}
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

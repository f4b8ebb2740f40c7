"""Choose the costs in voices/voice_search.py, or measure them on other music.

    python training/voice_separation.py fit FOLDER        print the best costs for the fitting set
    python training/voice_separation.py validate FOLDER   print the report for the held-out set

Each score's parts are merged into one, and separated again. FOLDER has voices/labelled, for the
choruses of Bach's Mass in B minor, and played, for pianists. The rest is from music21's corpus.
"""

import csv
import re
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import NamedTuple, Self

import click
import numpy as np

from descant_engine import formats
from descant_engine.arrays import Bools, Ints
from descant_engine.built_in import CHORALES, chorale_score, corpus_folder
from descant_engine.music import Part, Score
from descant_engine.voices.labels import read_labels
from descant_engine.voices.learned import learned_foreground
from descant_engine.voices.separation import Separation, separate
from descant_engine.voices.top_notes import TopNotes
from descant_engine.voices.voice_search import Costs

# Each pair has the music for fitting, and then the music that is held out.
CHORUSES = ("01", "06"), ("03", "09b", "11")
QUARTETS = (
    ("mozart/k80/movement2.mxl", "mozart/k155/movement1.mxl"),
    ("beethoven/opus59no3/movement4.mxl", "beethoven/opus133.mxl"),
)
PIANO = ("Chopin_op10", "Mozart"), ("Chopin_op38", "Schubert")
SINGERS = re.compile(r"(Soprano|Alto|Tenor|Bass)( \d)?")


class Merged(NamedTuple):
    score: Score
    truth: Ints

    @classmethod
    def of(cls, score: Score) -> Self:
        bare = [Part("", part.onsets, part.durations, part.pitches) for part in score.parts]
        part, truth = reduce(Part.joined, bare), np.repeat(range(len(bare)), [*map(len, bare)])
        # Shuffled first, so that the order of two notes in unison gives nothing away.
        lots = np.random.default_rng(0).random(len(part))
        order = np.lexsort((lots, -part.pitches, part.onsets))
        return cls(replace(score, parts=(part.take(order),)), truth[order])

    def found(self, costs: Costs) -> Ints:
        return separate(self.score.parts[0], self.score.timeline, costs)

    def by_pitch(self) -> Ints:
        """The baseline: a note's voice is the number of notes that sound above it."""
        part = self.score.parts[0]
        ends, order = part.onsets + part.durations, np.arange(len(part))
        above = (
            (part.onsets <= onset) & (ends > onset + 1e-6)
            & ((part.pitches > pitch) | ((part.pitches == pitch) & (order < note)))
            for note, onset, pitch in zip(order, part.onsets, part.pitches, strict=True)
        )  # fmt: skip
        return np.array([notes.sum() for notes in above])

    def measures(self, found: Ints) -> list[float]:
        """Precision, recall and F of the links from note to note, and average voice consistency."""
        ours, true = self._links(found), self._links(self.truth)
        right = len(ours & true)
        purity = [np.bincount(self.truth[found == v]).max() / (found == v).sum() for v in {*found}]
        f = 2 * right / (len(ours) + len(true))
        return [right / len(ours), right / len(true), f, float(np.mean(purity))]

    def _links(self, voices: Ints) -> set[tuple[int, int]]:
        order = np.argsort(voices, kind="stable")
        same = np.diff(voices[order]) == 0
        return set(zip(order[:-1][same].tolist(), order[1:][same].tolist(), strict=True))


class Played(NamedTuple):
    score: Score
    melody: list[int]

    @classmethod
    def read(cls, path: Path) -> Self:
        rows = csv.DictReader(path.with_suffix(".csv").read_text().splitlines())
        return cls(formats.read(path)[0], [int(row["pitch"]) for row in rows])

    def f(self, notes: TopNotes, chosen: Bools) -> float:
        """By the longest common subsequence of pitches, as the truth has no times as played."""
        pitches, melody = notes.pitches[notes.in_order(chosen)], np.array(self.melody)
        common = np.zeros(len(melody) + 1)
        for pitch in pitches:
            extended = np.maximum(common[1:], common[:-1] + (melody == pitch))
            common[1:] = np.maximum.accumulate(extended)
        return float(2 * common[-1] / (len(pitches) + len(melody)))

    def top_voice(self, costs: Costs) -> float:
        voices = tuple(separate(part, self.score.timeline, costs) for part in self.score.parts)
        notes = TopNotes.by_voice(Separation(self.score, voices))
        return self.f(notes, notes.parts == 0)


def music(folder: Path, held_out: bool) -> tuple[dict[str, list[Merged]], list[Played]]:
    def chorus(number: str) -> Score:
        score = read_labels(folder / f"voices/labelled/hs_bach-bwv-232-{number}.csv.gz").notes.score
        return replace(score, parts=tuple(p for p in score.parts if SINGERS.fullmatch(p.name)))

    masses = sorted((corpus_folder() / "palestrina").glob("*.krn"))
    scores = {
        "chorales": map(chorale_score, CHORALES[1::2] if held_out else CHORALES[::8]),
        "choral fugues": map(chorus, CHORUSES[held_out]),
        "quartets": (formats.read(corpus_folder() / name)[0] for name in QUARTETS[held_out]),
        "Palestrina": (formats.read(p)[0] for p in (masses[33::66] if held_out else masses[::198])),
    }
    paths = (path for name in PIANO[held_out] for path in folder.glob(f"played/*{name}*.mid"))
    merged = {kind: [*map(Merged.of, some)] for kind, some in scores.items()}
    return merged, [*map(Played.read, sorted(paths))]


def fit(merged: dict[str, list[Merged]], played: list[Played]) -> Costs:
    """Coordinate search. Each kind of music counts alike."""

    def merit(costs: Costs) -> float:
        kinds = [[one.measures(one.found(costs))[2:] for one in some] for some in merged.values()]
        return float(np.mean([*map(np.mean, kinds), np.mean([p.top_voice(costs) for p in played])]))

    best = merit(costs := Costs())
    for step in 2, 1.4:
        for name in Costs._fields[1:]:
            for factor in step, 1 / step:
                while True:
                    trial = costs._replace(**{name: round(getattr(costs, name) * factor, 3)})
                    if (value := merit(trial)) < best + 3e-4:
                        break
                    costs, best = trial, value
        print(f"{best:.4f} {costs}", flush=True)
    return costs


def validate(merged: dict[str, list[Merged]], played: list[Played]) -> None:
    print(f"{'':16}pieces  right count  P, R, F and consistency: separated | by pitch")
    for kind, some in merged.items():
        found = [one.found(Costs()) for one in some]
        pairs = [*zip(some, found, strict=True)]
        right = sum(len({*one.truth}) == len({*voices}) for one, voices in pairs)
        ours = np.mean([one.measures(voices) for one, voices in pairs], axis=0)
        plain = np.mean([one.measures(one.by_pitch()) for one in some], axis=0)
        print(f"{kind:16}{len(some):6}{right:13} ", ours.round(3), "|", plain.round(3))
    print("Melody F of the pianists: top voice, foreground, foreground of the part unseparated")
    for one in played:
        ways = TopNotes.by_voice(Separation.of(one.score)), TopNotes.of(one.score)
        figures = [one.top_voice(Costs()), *(one.f(way, learned_foreground(way)) for way in ways)]
        print(f"{one.score.name:34}", np.round(figures, 3), len(ways[0].voices), "voices")


@click.command(help=__doc__)
@click.argument("job", type=click.Choice(["fit", "validate"]))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(job: str, folder: Path) -> None:
    if job == "fit":
        fit(*music(folder, held_out=False))
    else:
        validate(*music(folder, held_out=True))


if __name__ == "__main__":
    main()

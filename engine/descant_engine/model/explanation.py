"""Why a model expects what it does, told from the contexts and counts in its long-term memory."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.model.blending import SILENT
from descant_engine.model.ear import AS_WRITTEN, LONG, listen
from descant_engine.model.model import Model, Predictor
from descant_engine.model.ppm import ROOT
from descant_engine.music import Key, Melody

ENOUGH_PASSAGES = 12
# fmt: off
DEGREES = ("tonic", "flat second", "second", "minor third", "third", "fourth", "sharp fourth",
           "fifth", "minor sixth", "sixth", "flat seventh", "leading note")
MOVES = ("repeat", "step", "step", "third", "third", "fourth", "tritone", "fifth", "sixth",
         "sixth", "seventh", "seventh", "octave")
# fmt: on


@dataclass(frozen=True)
class Alternative:
    pitch: int
    probability: float
    why: str


@dataclass(frozen=True)
class Suggestion:
    """The choices at one note. `context` says which passages the counts are of."""

    note: int
    written: Alternative
    alternatives: list[Alternative]
    """Every pitch, the likeliest first."""
    context: str


def suggest(model: Model, melody: Melody, notes: Iterable[int] | None = None) -> list[Suggestion]:
    """The choices at some notes; by default, at the three oddest."""
    listener = Predictor(model, melody)
    chosen = listener.predict().oddest(3) if notes is None else notes
    return [_suggestion(listener, note) for note in chosen]


def _suggestion(listener: Predictor, note: int) -> Suggestion:
    model, melody = listener.model, listener.melody
    if not 0 <= note < len(melody):
        raise DescantError(f"There is no note {note + 1}: '{melody.name}' has {len(melody)}.")
    ear, pitches = listener.ear, melody.pitches + listener.shift
    log_ps = np.empty((note + 1, len(listener.alphabet)))
    listen(ear, pitches, np.array([[0, note]]), log_ps, AS_WRITTEN)
    states = ear.contexts[LONG].copy()
    listen(ear, pitches, np.array([[0, note + 1]]), log_ps, AS_WRITTEN)

    chances = np.exp(log_ps[note])
    if note == 0:
        passages = _openings(model, melody.key, listener.alphabet)
    else:
        # Quote the viewpoint whose counts come closest to the model's final opinion.
        defined = np.flatnonzero(ear.workings.doubts[0, LONG] != SILENT).tolist()
        found = [_passages(listener, link, states[link]) for link in defined]
        passages = max(
            found, key=lambda each: each.agreement(chances), default=_Passages([], 0, "")
        )

    alternatives = []
    for at in np.argsort(-chances, kind="stable"):
        why = _move(melody, note, pitch := int(listener.alphabet[at]))
        if passages.total:
            why += f", as in {passages.counts[at] or 'none'} of {passages.total:,} like passages"
        alternatives.append(Alternative(pitch, float(chances[at]), why + "."))
    written = next(each for each in alternatives if each.pitch == melody.pitches[note])
    context = f"Like passages {passages.likeness if passages.total else 'are not in the corpus'}."
    return Suggestion(note, written, alternatives, context)


class _Passages(NamedTuple):
    counts: list[int]
    """For each pitch of the alphabet. Pitches that are heard alike have the same count."""
    total: int
    likeness: str

    def agreement(self, chances: Floats) -> float:
        shares = np.add(self.counts, 0.2)
        return float(chances @ np.log(shares / shares.sum()))


def _openings(model: Model, key: Key, alphabet: Ints) -> _Passages:
    alike = [melody for melody in model.melodies if melody.key.minor == key.minor]
    degrees = Counter((melody.pitches[0] - melody.key.tonic) % 12 for melody in alike)
    counts = [degrees[(pitch - key.tonic) % 12] for pitch in alphabet]
    return _Passages(counts, len(alike), f"are the openings of the corpus's {key.mode} melodies")


def _passages(listener: Predictor, link: int, state: int) -> _Passages:
    """How the longest context with enough passages went on. The ear has just heard the note."""
    states, edges = listener.ear.long.states[link], listener.ear.long.edges[link]
    stems = listener.ear.layout.stems[link].tolist()
    while True:
        counts: Counter[int] = Counter()
        first, choices = states[state]["first"], states[state]["choices"]
        for stem, _, target in edges[first : first + choices].tolist():
            if stem in stems:
                counts[stem] += int(states[target]["count"])
        if state == ROOT or counts.total() >= ENOUGH_PASSAGES:
            break
        state = states[state]["link"]
    order = 0 if state == ROOT else int(states[states[state]["link"]]["order"]) + 1
    shared = ("are every note", "share the last note", f"share the last {order} notes")
    way = " and ".join(part.gloss for part in listener.model.system.links[link])
    likeness = f"{shared[min(order, 2)]}, heard as {way}"
    return _Passages([counts[stem] for stem in stems], counts.total(), likeness)


def _move(melody: Melody, note: int, pitch: int) -> str:
    degree = DEGREES[(pitch - melody.key.tonic) % 12]
    if note == 0:
        return f"An opening on the {degree}"
    semitones = pitch - int(melody.pitches[note - 1])
    if semitones == 0:
        return f"The {degree} again"
    leap = MOVES[abs(semitones)] if abs(semitones) <= 12 else "leap of over an octave"
    article = "An" if leap == "octave" else "A"
    return f"{article} {leap} {'up' if semitones > 0 else 'down'} to the {degree}"

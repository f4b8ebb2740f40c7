"""Why a model expects what it does, told from the contexts and counts in its long-term memory."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.model.model import Model, Predictor
from descant_engine.model.online import AS_WRITTEN, predict_melodies
from descant_engine.model.ppm.automaton import ROOT
from descant_engine.model.ppm.combination import NO_PREDICTION
from descant_engine.model.predictor_state import LONG
from descant_engine.music import Key, Melody

ENOUGH_PASSAGES = 12
# fmt: off
DEGREES = ("tonic", "flat second", "second", "minor third", "third", "fourth", "sharp fourth",
           "fifth", "minor sixth", "sixth", "flat seventh", "leading note")
MOVES = ("repeat", "step", "step", "third", "third", "fourth", "tritone", "fifth", "sixth",
         "sixth", "seventh", "seventh", "octave")
# fmt: on
STEPS = "tonic", "second", "third", "fourth", "fifth", "sixth", "seventh"
LETTERS = "ABCDEFG"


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
    predictor = Predictor(model, melody)
    chosen = predictor.predict().oddest(3) if notes is None else notes
    return [_suggestion(predictor, note) for note in chosen]


def _suggestion(predictor: Predictor, note: int) -> Suggestion:
    model, melody = predictor.model, predictor.melody
    if not 0 <= note < len(melody):
        raise DescantError(f"There is no note {note + 1}: '{melody.name}' has {len(melody)}.")
    state, pitches = predictor.state, melody.pitches + predictor.shift
    log_ps = np.empty((note + 1, len(predictor.alphabet)))
    predict_melodies(state, pitches, np.array([[0, note]]), log_ps, AS_WRITTEN)
    states = state.reached[LONG].copy()
    predict_melodies(state, pitches, np.array([[0, note + 1]]), log_ps, AS_WRITTEN)

    chances = np.exp(log_ps[note])
    if note == 0:
        passages = _openings(model, melody.key, predictor.alphabet)
    else:
        # Quote the viewpoint whose counts come closest to the model's final opinion.
        defined = np.flatnonzero(state.intermediates.entropies[0, LONG] != NO_PREDICTION).tolist()
        found = [_passages(predictor, link, states[link]) for link in defined]
        passages = max(
            found, key=lambda each: each.agreement(chances), default=_Passages([], 0, "")
        )

    alternatives = []
    for at in np.argsort(-chances, kind="stable"):
        why = _move(melody, note, pitch := int(predictor.alphabet[at]))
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
    return _Passages(
        counts, len(alike), f"are the openings of the corpus's {key.tonal.mode} melodies"
    )


def _passages(predictor: Predictor, link: int, state: int) -> _Passages:
    """How the longest context with enough passages went on. The note has just been predicted."""
    states, edges = predictor.state.long.states[link], predictor.state.long.edges[link]
    stems = predictor.state.inverse.stems[link].tolist()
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
    way = " and ".join(part.gloss for part in predictor.model.system.links[link])
    likeness = f"{shared[min(order, 2)]}, heard as {way}"
    return _Passages([counts[stem] for stem in stems], counts.total(), likeness)


def _degree_name(key: Key, pitch: int) -> str:
    """In a church mode, its own notes go by number, and the others by how they differ from it."""
    semitones = (pitch - key.tonic) % 12
    if key == key.tonal:
        return DEGREES[semitones]
    step = (LETTERS.index(key.spell(pitch).name[0]) - LETTERS.index(str(key)[0])) % 7
    change = (semitones - key.degrees[step] + 6) % 12 - 6
    return ("lowered ", "", "raised ")[np.sign(change) + 1] + STEPS[step]


def _move(melody: Melody, note: int, pitch: int) -> str:
    degree = _degree_name(melody.timeline.key_at(melody.onsets[note]), pitch)
    if note == 0:
        return f"An opening on the {degree}"
    semitones = pitch - int(melody.pitches[note - 1])
    if semitones == 0:
        return f"The {degree} again"
    leap = MOVES[abs(semitones)] if abs(semitones) <= 12 else "leap of over an octave"
    article = "An" if leap == "octave" else "A"
    return f"{article} {leap} {'up' if semitones > 0 else 'down'} to the {degree}"

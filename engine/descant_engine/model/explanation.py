"""Why a model expects what it does, told from the contexts and counts in its long-term memory."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.model.general.frame import Line
from descant_engine.model.general.memory import like_passages
from descant_engine.model.model import Model
from descant_engine.model.ppm.automaton import ROOT
from descant_engine.model.ppm.encoding import UNDEFINED
from descant_engine.model.ppm.online import predict_melodies
from descant_engine.model.ppm.predictor import Predictor
from descant_engine.model.ppm.predictor_state import LONG
from descant_engine.model.prediction import Prediction
from descant_engine.music import NO_CHORD, Key, Melody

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
    heard = model.advise(melody)
    predictor = None if model.style else model.predictor(melody)
    chosen = heard.oddest(3) if notes is None else notes
    return [_suggestion(model, heard, predictor, note) for note in chosen]


def _suggestion(
    model: Model, heard: Prediction, predictor: Predictor | None, note: int
) -> Suggestion:
    melody = heard.melody
    if not 0 <= note < len(melody):
        raise DescantError(f"There is no note {note + 1}: '{melody.name}' has {len(melody)}.")
    chances = np.exp(heard.log_ps[note])
    if note == 0:
        passages = _openings(model, melody.key, heard.alphabet)
    elif predictor:
        passages = _closest_viewpoint(model, predictor, note, chances)
    else:
        passages = _remembered(model, heard, note)
    # The paper's systems do not hear chords.
    alternatives, chord = (
        [],
        NO_CHORD if predictor else melody.timeline.chord_at(melody.onsets[note]),
    )
    for at in np.argsort(-chances, kind="stable"):
        why = _move(melody, note, pitch := int(heard.alphabet[at]))
        if chord.tones:
            role = chord.role(pitch)
            why += f", the {role} of {chord}" if role else f", outside {chord}"
        if passages.total:
            why += f", as in {passages.counts[at] or 'none'} of {passages.total:,} like passages"
        alternatives.append(Alternative(pitch, float(chances[at]), why + "."))
    written = next(each for each in alternatives if each.pitch == melody.pitches[note])
    context = f"Like passages {passages.likeness if passages.total else 'are not in the corpus'}."
    if model.system.shipped:
        context = f"As the built-in style, {model.name}, would have it."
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


def _remembered(model: Model, heard: Prediction, note: int) -> _Passages:
    """From the learned model's memory of its corpus."""
    melody, style = heard.melody, model.style
    assert style
    tonic = melody.timeline.key_at(melody.onsets[note]).tonic
    order, intervals = like_passages(style.memory, Line.of(melody), note, tonic, ENOUGH_PASSAGES)
    counts = Counter((melody.pitches[note - 1] + intervals).tolist())
    likeness = f"{_sharing(order)}, heard as scale degree"
    return _Passages([counts[pitch] for pitch in heard.alphabet.tolist()], len(intervals), likeness)


def _closest_viewpoint(model: Model, predictor: Predictor, note: int, chances: Floats) -> _Passages:
    """From the viewpoint whose counts come closest to the model's final opinion."""
    state, pitches = predictor.state, predictor.melody.pitches + predictor.shift
    log_ps = np.empty((note + 1, len(predictor.alphabet)))
    predict_melodies(state, pitches, np.array([[0, note]]), log_ps)
    states = state.reached[LONG].copy()
    predict_melodies(state, pitches, np.array([[0, note + 1]]), log_ps)
    defined = np.flatnonzero(state.encoding.tails[:, note] != UNDEFINED).tolist()
    if state.options.first_memory != LONG:
        defined = []
    found = [_passages(model, predictor, link, states[link]) for link in defined]
    return max(found, key=lambda each: each.agreement(chances), default=_Passages([], 0, ""))


def _sharing(order: int) -> str:
    return ("are every note", "share the last note", f"share the last {order} notes")[min(order, 2)]


def _passages(model: Model, predictor: Predictor, link: int, state: int) -> _Passages:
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
    way = " and ".join(part.gloss for part in model.system.links[link])
    likeness = f"{_sharing(order)}, heard as {way}"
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

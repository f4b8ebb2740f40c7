"""Why a model expects what it does, told from the contexts and counts in its long-term memory."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from descant_engine.errors import DescantError
from descant_engine.model.blending import SILENT
from descant_engine.model.ear import LONG, listen
from descant_engine.model.model import Listener, Model
from descant_engine.model.ppm import ROOT
from descant_engine.model.reading import UNISON
from descant_engine.music import Melody

ENOUGH_PASSAGES = 12
DEGREES = "tonic,flat second,second,minor third,third,fourth,sharp fourth,fifth,minor sixth,sixth,flat seventh,leading note".split(",")  # fmt: skip
LEAPS = "repeat,step,step,third,third,fourth,tritone,fifth,sixth,sixth,seventh,seventh,octave".split(",")  # fmt: skip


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
    listener = Listener(model, melody)
    chosen = listener.predict().oddest(3) if notes is None else notes
    return [_suggestion(listener, note) for note in chosen]


def _suggestion(listener: Listener, note: int) -> Suggestion:
    model, melody = listener.model, listener.melody
    if not 0 <= note < len(melody):
        raise DescantError(f"There is no note {note + 1}: '{melody.name}' has {len(melody)}.")
    ear, pitches = listener.ear, melody.pitches + listener.shift
    log_ps = np.empty((note + 1, len(listener.alphabet)))
    listen(ear, pitches, np.array([[0, note]]), log_ps)
    states = ear.contexts[LONG].copy()
    listen(ear, pitches, np.array([[0, note + 1]]), log_ps)

    # Quote the viewpoint that comes closest to the model's final opinion.
    chances = np.exp(log_ps[note])
    agreement = np.where(ear.doubts[0, LONG] == SILENT, -np.inf, ear.views[0, LONG] @ chances)
    link = int(agreement.argmax())
    counts, order = _passages(listener, link, note, states[link])
    heard = np.isfinite(agreement[link]) and any(counts)

    alternatives = []
    for at in np.argsort(-chances, kind="stable"):
        pitch, why = int(listener.alphabet[at]), _move(melody, note, int(listener.alphabet[at]))
        if heard:
            share = "as in" if counts[at] else "unlike all"
            why += (
                f", {share} {f'{counts[at]} of ' if counts[at] else ''}{counts[-1]} like passages"
            )
        alternatives.append(Alternative(pitch, float(chances[at]), why + "."))
    written = next(each for each in alternatives if each.pitch == melody.pitches[note])
    way = " and ".join(part.gloss for part in model.system.links[link])
    after = f"share the last {order} notes" if order > 1 else "share the last note"
    context = f"Like passages {after if order else 'are all notes of the corpus'}, heard as {way}."
    return Suggestion(note, written, alternatives, context if heard else "No like passages.")


def _passages(listener: Listener, link: int, note: int, state: int) -> tuple[list[int], int]:
    """From the longest context with enough passages: each pitch's count, the total, the order."""
    reading, memory = listener.ear.reading, listener.ear.long
    pitches = listener.melody.pitches + listener.shift
    stems = np.zeros(len(reading.alphabet), np.int64)
    for digits, row in zip(reading.stems[link], reading.parts[link], strict=True):
        if row >= 0:
            back = max(reading.back[row, note], 0)
            reference = pitches[note - back] if back else reading.origins[row, note]
            stems += digits[UNISON + reading.alphabet - reference]
    states, edges = memory.states[link], memory.edges[link]
    offered = reading.offered[reading.menus[link, note]]
    while True:
        counts: Counter[int] = Counter()
        first, choices = states[state]["first"], states[state]["choices"]
        for stem, tail, target in edges[first : first + choices].tolist():
            if stem in stems and offered[tail]:
                counts[stem] += int(states[target]["count"])
        if state == ROOT or counts.total() >= ENOUGH_PASSAGES:
            order = 0 if state == ROOT else int(states[states[state]["link"]]["order"]) + 1
            return [*(counts[stem] for stem in stems), counts.total()], order
        state = states[state]["link"]


def _move(melody: Melody, note: int, pitch: int) -> str:
    degree = DEGREES[(pitch - melody.key.tonic) % 12]
    if note == 0:
        return f"An opening on the {degree}"
    semitones = pitch - int(melody.pitches[note - 1])
    if semitones == 0:
        return f"The {degree} again"
    leap = LEAPS[abs(semitones)] if abs(semitones) <= 12 else "leap of over an octave"
    article = "An" if leap == "octave" else "A"
    return f"{article} {leap} {'up' if semitones > 0 else 'down'} to the {degree}"

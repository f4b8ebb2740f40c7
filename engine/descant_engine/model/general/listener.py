"""The listener: it is told no key, so it weighs all 24 by how well each has predicted so far.

Its prediction is the geometric mean of that Bayesian average and of the network's own with the key
hidden. Every choice here was made on held-out folk songs, and none on people's ratings.
"""

import math

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.compiled import kernel
from descant_engine.model.general.form import Form
from descant_engine.model.general.frame import Frame, Line, harmonies_of
from descant_engine.model.general.inputs import Known, Records
from descant_engine.model.general.memory import CorpusIndex
from descant_engine.model.general.network import Network, Scratch, predict, record
from descant_engine.model.general.pitch import describe, origin
from descant_engine.model.general.pitch_inputs import PITCH, candidate_of
from descant_engine.model.general.style import Style, over_pitches
from descant_engine.model.prediction import Prediction
from descant_engine.music import Key, Melody, Timeline

STYLE = "song"
KEYS = [Key.of(tonic, mode) for mode in ("major", "minor") for tonic in range(12)]
PRIOR = np.repeat([0.7, 0.3], 12) / 12
MODULATION = 0.01
"""The chance, at each note, that the key is drawn afresh."""
UNLIKELY = 0.02
"""To save time, a key less probable than this predicts as the network does with no key."""

_HARMONIES = np.concatenate([harmonies_of(Timeline(keys=((0.0, key),)))[1] for key in KEYS])
_KEY = int(Known.KEY)


def listen(melody: Melody, metered: bool = True) -> Prediction:
    style, known = Style.built_in(STYLE), Known.STYLE | (Known.METER if metered else Known.PAST)
    frame = style.frame(melody, Form.phrased(melody), known)
    frame = frame._replace(changes=frame.changes[:1], harmonies=_HARMONIES[:1].copy())
    log_ps = np.empty((len(melody), PITCH.candidates))
    given = style.weights.pitch, frame, style.memory, Line.of(melody), _HARMONIES
    _listen(*given, PRIOR.copy(), PITCH.scratch(), np.empty((2, PITCH.candidates)), log_ps)
    return over_pitches(melody, log_ps)


@kernel
def _listen(
    network: Network,
    frame: Frame,
    memory: CorpusIndex,
    line: Line,
    harmonies: Records,
    posterior: Floats,
    scratch: Scratch,
    sums: Floats,
    log_ps: Floats,
) -> None:
    """Fill `log_ps`, up to a constant in each row."""
    keyless, average, predicted = sums[0], sums[1], scratch.units.log_p
    for note, pitch in enumerate(line.pitches):
        answer, evidence = candidate_of(pitch - origin(frame, line.pitches, note)), 0.0
        unlikely = 0.0
        for key in range(-1, len(posterior)):
            if key >= 0 and posterior[key] < UNLIKELY:
                unlikely += posterior[key]
                posterior[key] *= keyless[answer]
                continue
            frame.harmonies[0] = harmonies[max(key, 0)]
            describe(frame, memory, -1, line, note, scratch)
            record(scratch, frame.known | _KEY * (key >= 0), 0)
            predict(network, scratch.examples, 0, scratch.units, 1.0)
            for at, log_p in enumerate(predicted):
                if key < 0:
                    keyless[at], average[at], log_ps[note, at] = math.exp(log_p), 0, log_p / 2
                else:
                    average[at] += posterior[key] * math.exp(log_p)
            if key >= 0:
                posterior[key] *= math.exp(predicted[answer])
        for at in range(len(average)):
            log_ps[note, at] += math.log(average[at] + unlikely * keyless[at]) / 2
        for joint in posterior:
            evidence += joint
        for key in range(len(posterior)):
            posterior[key] = (1 - MODULATION) * posterior[key] / evidence + MODULATION * PRIOR[key]

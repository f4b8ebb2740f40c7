"""The rules of four-part writing, as costs, and the alto, tenor and bass that cost least."""

from functools import lru_cache
from itertools import combinations, pairwise, product

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.harmony.shortest_path import shortest_path
from descant_engine.harmony.sonorities import Sonority
from descant_engine.music import Chord, Key

RANGES = {"Soprano": (60, 81), "Alto": (55, 74), "Tenor": (48, 67), "Bass": (40, 60)}
"""C4 to A5, G3 to D5, C3 to G4, and E2 to C4."""
CENTRES = np.array([65, 59, 50])
CANDIDATES = 64
PARALLEL, CROSSING, UNRESOLVED = 60.0, 40.0, 20.0
"""A step in an inner voice costs about a half."""
INNER_LEAPS = np.array([0, 0.4, 0.5, 1.3, 1.5, 2.5, 9, 4.5, 8, 9, 20, 25, 9, 40])
BASS_LEAPS = np.array([1.0, 0.2, 0.2, 0.7, 0.7, 0.7, 7, 0.9, 3.5, 4, 15, 25, 1.8, 40])
"""By semitones. The last is for anything over an octave."""
MISSING = {"root": 20.0, "third": 25.0, "fourth": 25.0, "fifth": 3.0, "seventh": 10.0}
DOUBLED = {"root": 0.0, "third": 2.0, "fifth": 0.8}
DOUBLED_IF_DIMINISHED = {"root": 3.0, "third": 0.0, "fifth": 3.0}
UPPER, LOWER = np.array(list(combinations(range(4), 2))).T


def lower_voices(sonorities: list[Sonority]) -> Ints:
    """[sonority, alto tenor and bass]"""
    options = [_voicings(sonority) for sonority in sonorities]
    voiced = list(zip(sonorities, (rows for rows, _ in options), strict=True))
    moves = [np.zeros((1, 1)), *(_motion(*old, *new) for old, new in pairwise(voiced))]
    path = shortest_path(move + costs for move, (_, costs) in zip(moves, options, strict=False))
    chosen = [rows[row, 1:] for (rows, _), row in zip(options, path, strict=True)]
    return np.array(chosen, dtype=np.int64).reshape(-1, 3)


def leading_note(chord: Chord, key: Key) -> int | None:
    """The pitch class that leads up a semitone: the key's, or that of a secondary dominant."""
    if chord.root is None:
        return None
    root = 7 * chord.root % 12
    if {(3, -1), (5, -1)} <= {*chord.degrees}:
        return None if key.minor and (root - key.tonic) % 12 == 2 else root
    third = (root + 4) % 12
    dominant = (root - key.tonic) % 12 == 7 or (7, -1) in chord.degrees
    raised = (third - key.tonic) % 12 not in key.degrees
    return third if (3, 0) in chord.degrees and (dominant or raised) else None


@lru_cache(maxsize=4096)
def _voicings(sonority: Sonority) -> tuple[Ints, Floats]:
    """The best few, as [voicing, SATB], and their costs."""
    chord, tune = sonority.chord, np.array(sonority.tune)
    compass = [range(low, high + 1) for low, high in list(RANGES.values())[1:]]
    lower = np.array(
        list(product(*([p for p in each if p % 12 in chord.tones] for each in compass)))
    )
    lower = lower[(np.diff(lower) <= 0).all(axis=1)]
    alto, tenor, bass = lower.T
    # An appoggiatura stands for the note that it resolves to.
    own = [pitch % 12 for pitch in sonority.tune[:2] if pitch % 12 in chord.tones][:1]
    # A leading note that the tune comes to last is left to the tune.
    leading = leading_note(chord, sonority.key)
    if (last := sonority.tune[-1] % 12) == leading:
        own.append(last)
    costs = np.zeros(len(lower))
    for tone in chord.tones:
        voices, role = (lower % 12 == tone).sum(axis=1) + (tone in own), chord.role(tone) or ""
        doubled = (DOUBLED_IF_DIMINISHED if (5, -1) in chord.degrees else DOUBLED).get(role)
        if doubled is None or tone == leading:
            doubled = UNRESOLVED
        costs += (voices == 0) * MISSING.get(role, 5) + (voices - 1).clip(0) * doubled
        costs += (bass % 12 == tone) * _as_bass(sonority, tone)
    costs += CROSSING * (alto > tune.min()) + 4 * (alto - tune.min()).clip(0)
    costs += 2.5 * (alto == tune[0]) + 2.5 * (alto == tenor) + 1.5 * (tenor == bass)
    costs += 3 * (tune[0] - alto - 12).clip(0) + 5 * (alto - tenor - 12).clip(0)
    costs += (tenor - bass - 19).clip(0) + 2.0 * ((tenor - bass < 5) & (bass < 46))
    costs += 0.02 * ((lower - CENTRES) ** 2).sum(axis=1)
    costs += 2.0 * (tune[:, None] - alto == 1).any(axis=0)
    if tune[0] % 12 not in chord.tones:
        costs += 4.0 * ((tune[0] - lower[:, :2]) % 12 == 1).sum(axis=1)
    best = np.argsort(costs, kind="stable")[:CANDIDATES]
    return np.column_stack([np.full(len(best), tune[0]), lower[best]]), costs[best]


def _as_bass(sonority: Sonority, tone: int) -> float:
    chord, cost = sonority.chord, sonority.inversion_cost
    role, seventh = chord.role(tone), len(chord.degrees) > 3
    if chord.bass is not None:
        return 0 if tone == 7 * chord.bass % 12 else 30 + 10 * (role not in ("root", "third"))
    if (5, -1) in chord.degrees and not seventh:
        return {"third": 0, "root": 3}.get(role or "", 15)
    if role == "fifth" and not seventh:
        return -1 if sonority.six_four else cost + 15
    return {"root": 0, "third": cost, "fifth": cost + 2.5, "seventh": cost + 2}.get(role or "", 30)


def _motion(old: Sonority, before: Ints, new: Sonority, after: Ints) -> Floats:
    """[before, after]"""
    moves = after - before[:, None]
    sizes = abs(moves).clip(max=13)
    costs = INNER_LEAPS[sizes[..., 1]] + INNER_LEAPS[sizes[..., 2]] + BASS_LEAPS[sizes[..., 3]]
    # Parallels are heard from chord to chord, and from the tune's last passing note.
    lately = np.column_stack([np.full(len(before), old.tune[-1]), before[:, 1:]])
    for start in (before, lately)[: 1 + (old.tune[0] != old.tune[-1])]:
        was, now = ((each[:, UPPER] - each[:, LOWER]) % 12 for each in (start, after))
        was = np.where((was == 0) | (was == 7), was, -1)
        moved = (after[:, UPPER] - start[:, None, UPPER]) % 12 != 0
        costs += PARALLEL * ((was[:, None] == now) & moved).sum(axis=2)
    leap = new.tune[0] - old.tune[-1]
    similar = moves[..., 3] * leap > 0
    perfect = np.isin((after[:, 0] - after[:, 3]) % 12, (0, 7))
    costs += similar * (0.6 + 4 * perfect * (abs(leap) > 2) * (old.chord != new.chord))
    costs += 2 * (similar & (moves[..., 1] * leap > 0) & (moves[..., 2] * leap > 0))
    overlaps = (after[:, 1:] > lately[:, None, :-1]) | (after[:, :-1] < lately[:, None, 1:])
    costs += 1.5 * overlaps.sum(axis=2)

    spelled = [
        _places(each.chord)[rows[:, 1:] % 12] for each, rows in ((old, before), (new, after))
    ]
    fifths = abs(spelled[1] - spelled[0][:, None])
    costs += 8 * ((fifths > 7) & (sizes[..., 1:] > 2)).sum(
        axis=2
    )  # Augmented seconds and the like.
    # A note that is altered should be altered in the voice that had it.
    altered = (abs(spelled[1][None, :, None] - spelled[0][:, None, :, None]) == 7).any(axis=(2, 3))
    costs += 3 * (altered & ~((fifths == 7) & (sizes[..., 1:] == 1)).any(axis=2))
    return np.asarray(costs + _unresolved(old, before[:, None, 1:] % 12, new, moves[..., 1:]))


def _unresolved(old: Sonority, tones: Ints, new: Sonority, moves: Ints) -> Floats:
    """A seventh falls by step or stays, and a leading note rises where the next chord lets it."""
    same = old.chord.root == new.chord.root
    sevenths = [tone for tone in old.chord.tones if old.chord.role(tone) == "seventh"]
    faults = np.zeros(moves.shape)
    for seventh in sevenths:
        faults += (tones == seventh) * ((moves > 0) | (moves < -2)) * (0.3 if same else 1)
    leading = leading_note(old.chord, old.key)
    if leading is not None and not same and (leading + 1) % 12 in new.chord.tones:
        faults += (tones == leading) & (moves != 1)
    return np.asarray(UNRESOLVED * faults.sum(axis=2))


@lru_cache(maxsize=512)
def _places(chord: Chord) -> Ints:
    """For each of its pitch classes, the place on the line of fifths."""
    return np.array([chord.tones.get(tone, 0) for tone in range(12)])

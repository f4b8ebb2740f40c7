"""Fit the harmoniser's weights: `uv run python training/harmony.py ../shared/tunes`.

One network learns from the songs' chord symbols, and from the chords that `infer_chords` finds in
the hymns and chorales. A copy is then fine-tuned for each style. No dance tunes with chords may be
learned from, so the folk style learns from Ryan's, O'Neill's and Aird's tunes as the song and
hymn styles harmonise them, with a dance band's leanings. Those few constants were chosen on the
Nottingham books that `benchmarks/harmony.py` does not report on. No weight is fitted to Nottingham.
"""

import sys
from pathlib import Path

import numpy as np
from harmony_modes import in_other_modes
from melody_corpus import Styled, gather

from descant_engine import harmony
from descant_engine.harmony import crf
from descant_engine.harmony.beat_features import beat_features, block
from descant_engine.harmony.beats import WEAK, Beats
from descant_engine.harmony.chord_network import forward, initial_weights
from descant_engine.harmony.chord_training import LabelledBeats, fitted
from descant_engine.harmony.harmoniser import Harmoniser
from descant_engine.harmony.vocabulary import KINDS, ROOTS, TONES, least_risky_path
from descant_engine.music import Key, Melody

TONAL_UNITS, ROOT_UNITS = 32, 24
WEIGHT_DECAY = 0.1
SHARES = {"song": 0.5, "hymn": 0.3}
BEAT_FIT, STRONG_NOTE_FIT, FLAT_SEVENTH_REWARD, CHANGE_WEIGHT = 0.75, 0.6, 0.5, 1.25
HOLD_REWARDS = np.array([0, 1, 3], np.float32)
"""A dance band's leanings: chords that fit the notes and change on strong beats, and bVII."""


def in_its_key(song: Melody) -> Melody:
    """A lead sheet in a minor key is often filed under its relative major."""
    keys, last = song.timeline.keys, song.timeline.chords[-1][1]
    if len(keys) == 1 and song.key.mode == "major" and last.root == song.key.fifths + 3:
        return song.with_timeline(keys=((0.0, Key(song.key.sharps, "minor")),))
    return song


def with_modes(melodies: list[Melody]) -> LabelledBeats:
    return LabelledBeats.of([*melodies, *in_other_modes(melodies)])


def sung_styles(tunes: list[Styled]) -> dict[str, Harmoniser]:
    chorales, hymns, songs = (
        [melody for style, melody in tunes if style == wanted and melody.timeline.chords]
        for wanted in ("chorale", "hymn", "song")
    )
    # Both readings of the key are kept, since users' files come both ways.
    songs = [*songs, *map(in_its_key, songs)]
    start = initial_weights(TONAL_UNITS, ROOT_UNITS, np.random.default_rng(0))
    common = fitted(start, with_modes([*chorales, *hymns, *songs]), 2500, 6e-3, WEIGHT_DECAY)
    return {
        style: Harmoniser(fitted(common, with_modes(own), 300, 3e-3, WEIGHT_DECAY), style != "song")
        for style, own in {"chorale": chorales, "hymn": hymns, "song": songs}.items()
    }


def as_a_band_would(styles: dict[str, Harmoniser], tune: Melody) -> LabelledBeats:
    beats = Beats.of(tune.bars, tune.end)
    span = beats.during(tune.onsets[0], tune.end)
    features, accents = beat_features(tune, beats)[span, None], beats.accents[span, None]
    fields = {style: forward(styles[style].weights, features)[0] for style in SHARES}
    strong_notes = features[..., block("first note")] * (accents != WEAK)[..., None]
    heard = BEAT_FIT * features[..., block("beat")] ** 2 + STRONG_NOTE_FIT * strong_notes
    states = heard @ TONES.T + sum(SHARES[style] * fields[style].states for style in SHARES)
    if tune.key.minor:
        states[..., (ROOTS == 10) & (KINDS == 0)] += FLAT_SEVENTH_REWARD
    song = fields["song"]
    field = crf.Potentials(states, song.holds + HOLD_REWARDS[accents], CHANGE_WEIGHT * song.changes)
    return LabelledBeats(features[:, 0], least_risky_path(field))


def folk_style(
    styles: dict[str, Harmoniser], dances: list[Melody], songs: list[Melody]
) -> Harmoniser:
    examples = [as_a_band_would(styles, tune) for tune in (*dances, *in_other_modes(dances[::8]))]
    examples += [LabelledBeats.of(songs)] * 2
    joined = LabelledBeats(*map(np.concatenate, zip(*examples, strict=True)))
    return Harmoniser(fitted(styles["song"].weights, joined, 1500, 5e-3, WEIGHT_DECAY), False)


def main(tunes: Path) -> None:
    unharmonised, harmonised = gather(tunes)
    styles = sung_styles(harmonised)
    dances = [melody for style, melody in unharmonised if style != "lied"]
    songs = [melody for style, melody in harmonised if style == "song"]
    styles["folk"] = folk_style(styles, dances[::2], songs)
    for name, harmoniser in styles.items():
        path = Path(harmony.__file__).with_name("weights") / f"{name}.npz"
        path.write_bytes(harmoniser.to_bytes(half=True))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Stimuli as files for another player, with the accents and rests that judges hear."""

from dataclasses import replace

from descant_engine.formats.midi_writer import write
from descant_engine.sound.performance import TUNE
from descant_engine.sound.synth import wav
from descant_engine.study.protocol import Stimulus, unaccompanied


def _midi(stimulus: Stimulus) -> bytes:
    score, heard = unaccompanied(stimulus.melody).score(), stimulus.performance
    onsets = stimulus.melody.onsets[0] + heard.starts * stimulus.melody.tempo / 60
    parts = [
        replace(part, onsets=onsets[notes], velocities=heard.velocities[notes])
        for part, notes in (
            (score.parts[0], heard.channels == TUNE),
            (stimulus.chords, heard.channels != TUNE),
        )
        if part
    ]
    return write(replace(score, parts=tuple(parts)))


def _wav(stimulus: Stimulus) -> bytes:
    return wav(stimulus.performance)


RECORDERS = {"midi": (".mid", _midi), "wav": (".wav", _wav)}

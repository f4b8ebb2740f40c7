"""Stimuli as files for another player, with the accents and rests that judges hear."""

from dataclasses import replace

from descant_engine.formats.midi_writer import write
from descant_engine.sound.synth import wav
from descant_engine.study.protocol import Stimulus


def _midi(stimulus: Stimulus) -> bytes:
    melody, heard = stimulus.melody, stimulus.performance
    spaced = replace(melody, onsets=melody.onsets[0] + heard.starts * melody.tempo / 60)
    return write(replace(spaced, velocities=heard.velocities))


def _wav(stimulus: Stimulus) -> bytes:
    return wav(stimulus.performance)


RECORDERS = {"midi": (".mid", _midi), "wav": (".wav", _wav)}

"""From what a user names to melodies that have only what their sources state."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from descant_engine.errors import DescantError
from descant_engine.inference import Choices, Reading
from descant_engine.model.stated import StatedMelody
from descant_engine.music import Melody
from descant_engine.parallel import map_processes
from descant_engine.progress import Progress
from descant_sessions import built_in
from descant_sessions.corpora import Corpora
from descant_sessions.importing import gather, read_file
from descant_sessions.melodies import Melodies
from descant_sessions.saved import SavedMelodies

Source = str | Path | Melody


class StimulusReader:
    def __init__(
        self, melodies: Melodies, corpora: Corpora, saved: SavedMelodies, progress: Progress
    ) -> None:
        self._melodies, self._corpora, self._saved = melodies, corpora, saved
        self._progress = progress

    def read(self, sources: Iterable[Source], choices: Choices, whole: bool) -> list[StatedMelody]:
        """With `whole`, the bars and phrases that were inferred from a whole melody are kept."""
        return [
            StatedMelody.of(reading.melody) if whole else _as_stated(reading, choices, phrased)
            for source in sources
            for readings, phrased in [self._readings(source, choices)]
            for reading in readings
        ]

    def _readings(self, source: Source, choices: Choices) -> tuple[list[Reading], bool]:
        """And whether their phrases can be trusted: a session does not keep where they are from."""
        if isinstance(source, Melody):
            return [Reading(source)], False
        name = str(source)
        label = name.encode(errors="replace").decode()
        corpus, path = label.partition("/")[0], os.path.expanduser(name)  # noqa: PTH111
        if self._saved.find(label):
            return self._melodies.read(name, choices), False
        if label not in self._corpora and os.path.isdir(path):  # noqa: PTH112
            if not (files := gather([path])[0]):
                raise DescantError(f"{label} has no MIDI, MusicXML, kern, ABC, MEI or CSV files.")
            work = partial(read_file, choices=choices)
            read = map_processes(work, files, "Reading files", self._progress)
            return [reading for readings in read for reading in readings], True
        stored = corpus in self._corpora and not os.path.isfile(path)  # noqa: PTH113
        return self._melodies.read(name, choices), not stored or built_in.covers(corpus)


def _as_stated(reading: Reading, choices: Choices, phrased: bool) -> StatedMelody:
    inferred = {what for what, made in reading.decisions.items() if made.source == "inferred"}
    melody, metered = reading.melody, bool(choices.meter) or "meter" not in inferred
    played = melody.accompaniment
    played = played if played and played.score.performed and reading.decisions else None
    shift = 0.0
    if played and "pickup" in inferred:
        if played.anchors.shape[1] == 1:
            shift = float(played.anchors[0, 0])
        else:  # It was played freely, so the file's barlines say nothing.
            metered, shift = False, float(melody.onsets[0])
    phrased = bool(choices.phrase_ends) or (phrased and "phrases" not in inferred)
    stated = StatedMelody.of(melody, metered, "key" not in inferred, phrased, shift)
    if not played:
        return stated
    seconds = played.score.timeline.seconds(played.in_score(melody.onsets).clip(0))
    return replace(stated, seconds=seconds)

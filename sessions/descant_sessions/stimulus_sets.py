"""From what a user names to melodies that have only what their sources state."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from descant_engine.errors import DescantError
from descant_engine.inference import Choices, Reading, reinterpret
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
            _as_stated(reading, choices, stored, whole)
            for source in sources
            for readings, stored in [self._readings(source, choices)]
            for reading in readings
        ]

    def _readings(self, source: Source, choices: Choices) -> tuple[list[Reading], bool]:
        """And whether they were stored, with phrases that may have been inferred."""
        if isinstance(source, Melody):
            return [Reading(source) if choices == Choices() else reinterpret(source, choices)], True
        name = str(source)
        label = name.encode(errors="replace").decode()
        corpus, path = label.partition("/")[0], os.path.expanduser(name)  # noqa: PTH111
        if self._saved.find(label):
            return self._melodies.read(name, choices), True
        if label not in self._corpora and os.path.isdir(path):  # noqa: PTH112
            if not (files := gather([path])[0]):
                raise DescantError(f"{label} has no MIDI, MusicXML, kern, ABC, MEI or CSV files.")
            work = partial(read_file, choices=choices)
            read = map_processes(work, files, "Reading files", self._progress)
            return [reading for readings in read for reading in readings], False
        stored = corpus in self._corpora and not os.path.isfile(path)  # noqa: PTH113
        return self._melodies.read(name, choices), stored and not built_in.covers(corpus)


def _as_stated(reading: Reading, choices: Choices, stored: bool, whole: bool) -> StatedMelody:
    inferred = {what for what, made in reading.decisions.items() if made.source == "inferred"}
    inferred.update(reading.melody.timeline.inferred)
    if stored and not choices.phrase_ends:
        inferred.add("phrases")
    if whole:
        inferred.clear()
    melody, metered = reading.melody, "meter" not in inferred
    played = melody.accompaniment
    played = played if played and played.score.performed else None
    shift = 0.0
    if played and "pickup" in inferred:
        if played.anchors.shape[1] == 1:
            shift = float(played.anchors[0, 0])
        else:  # It was played freely, so the file's barlines say nothing.
            metered, shift = False, float(melody.onsets[0])
    stated = StatedMelody.of(
        melody, metered, "key" not in inferred, "phrases" not in inferred, shift
    )
    if stored or not played:
        return stated
    seconds = played.score.timeline.seconds(played.in_score(melody.onsets).clip(0))
    return replace(stated, seconds=seconds)

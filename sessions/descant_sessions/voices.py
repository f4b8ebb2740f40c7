"""Opening scores, finding their foreground, and keeping the melody notes that the user marks."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from descant_engine import formats
from descant_engine.arrays import Bools, Ints
from descant_engine.built_in import CHORALES, chorale_score
from descant_engine.errors import DescantError
from descant_engine.formats.output import check_output, write_output
from descant_engine.inference import Choices, interpret
from descant_engine.music import Melody, Score, ticks
from descant_engine.paths import located
from descant_engine.sound import Performance, perform_score
from descant_engine.voices import export
from descant_engine.voices.analysis import VoiceAnalysis
from descant_engine.voices.arrangement import Arrangement
from descant_engine.voices.labels import Accuracy, Labels, is_labelled, read_labels
from descant_engine.voices.parameters import MEASURE, METHOD, PAPER_MEASURES, WINDOW, parse_measure
from descant_engine.voices.separation import Separation
from descant_engine.voices.top_notes import TopNotes
from descant_sessions.importing import read_piece
from descant_sessions.melodies import Melodies
from descant_sessions.preferences import Preferences
from descant_sessions.store import Store


@dataclass(frozen=True, eq=False)
class Piece:
    source: str | None
    """The name that opens it again. None for a score that was made in memory."""
    given: Labels
    """The labels that came with the file, if any."""

    @property
    def notes(self) -> TopNotes:
        return self.given.notes

    @cached_property
    def fingerprint(self) -> str:
        """Of whole parts, so that marks outlast any change in how voices are found."""
        notes = TopNotes.of(self.notes.separation.whole)
        music = np.array([notes.parts, ticks(notes.onsets), notes.pitches], dtype="<i8")
        return hashlib.sha256(music.tobytes()).hexdigest()[:24]

    @cached_property
    def addresses(self) -> Ints:
        """[part, onset] under which each of the score's notes is marked, whatever its voice.

        The top of a chord has its part's index. Each note further down adds the number of parts.
        """
        voices = self.notes.separation
        parts = voices.parts[voices.owners[voices.places]] + len(voices.counts) * voices.depths
        return np.array([parts, ticks(np.concatenate([p.onsets for p in voices.score.parts]))])


Source = str | Path | Score | Piece


class Voices:
    """Wherever a source is asked for, anything that `open` takes will do."""

    def __init__(self, store: Store, melodies: Melodies, preferences: Preferences) -> None:
        self._store, self._melodies, self._preferences = store, melodies, preferences

    def open(self, source: Source) -> Piece:
        """A score file, a labelled table, `chorales/bwv359` in four parts, or any melody."""
        if isinstance(source, Piece):
            return source
        if isinstance(source, Score):
            return Piece(None, Labels.blank(TopNotes.by_voice(Separation.of(source))))
        name, path = str(source), Path(os.path.expanduser(source))  # noqa: PTH111
        is_file = os.path.isfile(path)  # noqa: PTH113
        if is_file and is_labelled(path):
            return Piece(str(path.resolve()), read_labels(path, by_voice=True))
        corpus, _, title = name.partition("/")
        if is_file and len(scores := formats.read(path)) == 1:
            name, score = str(path.resolve()), scores[0]
        elif corpus == "chorales" and title in CHORALES:
            score = chorale_score(title)
        else:
            score = self._score_of_melody(name)
        return replace(self.open(score), source=name)

    def analyse(
        self, source: Source, method: str = METHOD, measure: str = MEASURE, window: float = WINDOW
    ) -> VoiceAnalysis:
        return VoiceAnalysis.of(self.open(source).notes, method, measure, window)

    def marks(self, source: Source) -> Labels:
        """The file's own labels, with the user's marks over them."""
        piece = self.open(source)
        sql = "select part, onset, melody from voice_marks where score = ?"
        rows = self._store.rows(sql, piece.fingerprint)
        stored = {(row["part"], row["onset"]): row["melody"] for row in rows}
        marked = np.array([stored.get(at, -1) for at in map(tuple, piece.addresses.T.tolist())])
        on, off = piece.notes.above(marked > 0), piece.notes.above(marked == 0)
        given = piece.given
        return replace(given, melody=(given.melody | on) & ~off, doubles=given.doubles & ~on)

    def mark(self, source: Source, chosen: Bools, melody: bool = True) -> Labels:
        """Say that the notes under a mask are melody, or that they are not."""
        piece = self.open(source)
        notes = piece.addresses.T[piece.notes.places[chosen]].tolist()
        rows = [(piece.fingerprint, *note, melody) for note in notes]
        with self._store.write() as db:
            db.conn.executemany("replace into voice_marks values (?, ?, ?, ?)", rows)
        return self.marks(piece)

    def choose(
        self,
        source: Source,
        part: int | None,
        notes: str | None = None,
        voice: int | None = None,
        whole_chords: bool = False,
    ) -> Bools:
        """A mask of some notes of a voice, of a part, or of every part. All count from 1.

        With no voice named, a part's notes are the tops of its chords. `whole_chords` adds what
        its other voices strike with them.
        """
        tops = self.open(source).notes
        voices, score = tops.separation, tops.score.name
        if part is None:
            own, name = np.ones(len(tops), dtype=bool), score
        elif 1 <= part <= len(voices.counts):
            own, name = voices.parts[tops.parts] == part - 1, voices.part_names[part - 1]
        else:
            raise DescantError(f"'{score}' has parts 1 to {len(voices.counts)}, not {part}.")
        if voice is None:
            chosen = tops.select(own & (tops.depths == 0), notes or "first-last", name)
            return tops.struck_with(chosen) if whole_chords else chosen
        if part is None:
            raise DescantError(f"Say which part has voice {voice}, as in --part 1.")
        if not 1 <= voice <= (count := voices.counts[part - 1]):
            has = f"voices 1 to {count}" if count > 1 else "only voice 1"
            raise DescantError(f"'{name}' has {has}, not {voice}.")
        own &= voices.ranks[tops.parts] == voice - 1
        return tops.select(own, notes or "first-last", name)

    def table(
        self, source: Source, measures: Sequence[str] = PAPER_MEASURES
    ) -> dict[tuple[float, str], Accuracy]:
        """The paper's Table 2 for a labelled or marked piece, by window and measure."""
        return self._marked(source).table([parse_measure(measure) for measure in measures])

    def export(self, analysis: VoiceAnalysis, path: Path | str, force: bool = False) -> None:
        """Write the curves as .csv, a plot as .png, .svg or .pdf, or the foreground as .mid."""
        check_output(path := located(path), force)
        write_output(path, export.render(analysis, path.suffix), force)

    def export_marks(self, source: Source, path: Path | str, force: bool = False) -> None:
        """Write a labelled table, which `open` and the training script read."""
        if (path := located(path)).suffix.lower() != ".csv":
            raise DescantError("Marks are written as a table: end the file's name in .csv.")
        write_output(path, self._marked(source).as_csv(), force)

    def keep(self, piece: Piece, analysis: VoiceAnalysis, notes: str | None = None) -> Melody:
        """Save the foreground as a melody over the other notes: all, or such as `bars 1-8`."""
        tops = analysis.notes
        name = f"{tops.score.name}-foreground"
        chosen = tops.select(analysis.foreground, notes or "first-last", name)
        reading = interpret(export.excerpt(tops, chosen, name), Choices(part=1))
        return self._melodies.save(reading.melody, {"source": piece.source})

    def among_voices(
        self,
        variant: str | Melody,
        base: str | None = None,
        measure: str = MEASURE,
        window: float = WINDOW,
    ) -> Arrangement:
        """Put a variant in its base's place in the score, and see whether it still leads.

        A variant has its base's other voices with it. Name a `base` to use that one's instead.
        """
        melody = self._melodies.find(variant)
        return Arrangement.of(melody, self._melodies.find(base or melody), measure, window)

    def performance(
        self, analysis: VoiceAnalysis, heard: Bools, alone: bool = False
    ) -> Performance:
        """The voices under a mask or, with `alone`, only their foreground notes.

        Repeats are not taken, since the analysis is of the score as written.
        """
        notes = analysis.notes
        kept = notes.by_part(analysis.foreground & heard[notes.parts]) if alone else heard.tolist()
        played = perform_score(notes.score, kept, self._preferences.get("tempo"))
        return played.written or played

    def _marked(self, source: Source) -> Labels:
        labels = self.marks(source)
        if not labels.melody.any():
            raise DescantError(
                f"'{labels.notes.score.name}' has no melody notes marked. Mark some on the"
                " Voices screen, or with: foreground mark"
            )
        return labels

    def _score_of_melody(self, name: str) -> Score:
        """A melody over its other parts. One piece of a file is as the file has it."""
        melody = self._melodies.find(name)
        file, _, wanted = name.rpartition("#")
        if not os.path.isfile(file := os.path.expanduser(file)):  # noqa: PTH111, PTH113
            played = bool(
                (others := melody.accompaniment) and others.parts and others.score.performed
            )
            return replace(melody.score(accompanied=True), performed=played)
        return read_piece(Path(file), wanted)

"""Finding the melody that a user names, keeping melodies, and writing them to files."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from descant_engine import formats
from descant_engine.built_in import CHORALES, chorale_score
from descant_engine.errors import DescantError, unknown
from descant_engine.formats import typed
from descant_engine.formats.cleaning import cleaned
from descant_engine.formats.output import check_output, write_output
from descant_engine.inference import Choices, Reading, interpret, reinterpret
from descant_engine.music import Melody, Score
from descant_engine.paths import located
from descant_engine.plain_text import plain
from descant_engine.progress import Progress
from descant_sessions.corpora import Corpora
from descant_sessions.importing import read_file, read_tune
from descant_sessions.names import check_name
from descant_sessions.pieces import SavedPiece, by_piece
from descant_sessions.saved import SavedMelodies

Arranger = Callable[[Melody, str, str | None, str | None], Score]
"""From a melody, a file's suffix, an accompaniment and a pattern to what is written."""


class Melodies:
    def __init__(
        self, saved: SavedMelodies, corpora: Corpora, arrange: Arranger, progress: Progress
    ) -> None:
        self._saved, self._corpora, self._progress = saved, corpora, progress
        self.arranged = arrange
        self.save, self.saved, self.names = saved.add, saved.get, saved.names
        self.rename, self.star, self.delete = saved.rename, saved.star, saved.delete
        self.list = saved.all

    def find(self, name: str | Path | Melody, choices: Choices | None = None) -> Melody:
        """The one melody that a saved name, `corpus/name`, a file or a typed tune stands for."""
        return name if isinstance(name, Melody) else self._only(name, choices).melody

    def keep(self, source: str | Path, name: str, choices: Choices | None = None) -> Reading:
        """Read a melody and save it, so that the choices made need not be made again."""
        name = check_name(name)
        reading = self._only(source, choices)
        origin = {"source": str(source)} | {what: d.value for what, d in reading.decisions.items()}
        return replace(reading, melody=self.save(replace(reading.melody, name=name), origin))

    def _only(self, name: str | Path, choices: Choices | None) -> Reading:
        first, *others = self.read(name, choices)
        if others:
            one = f"{name}#1" if Path(name).suffix else f"{name}/{first.melody.name}"
            raise DescantError(f"'{name}' holds {len(others) + 1} melodies. Choose one: '{one}'.")
        return first

    def read(self, name: str | Path, choices: Choices | None = None) -> list[Reading]:
        """Every melody under a name, with what was decided. A whole corpus may be named."""
        name, choices = str(name), choices or Choices()
        label = plain(name)  # A file's own name has to stay as it is.
        corpus, slash, title = label.partition("/")
        if saved := self._saved.find(label):
            stored = [saved.melody]
        elif os.path.isfile(path := located(name)):  # noqa: PTH113
            return read_file(path, choices)
        elif corpus == "chorales" and title in CHORALES and choices.part:
            return [interpret(chorale_score(title), choices)]
        elif (source := name.rpartition("#")[0]) and Path(source).suffix.lower() in formats.READERS:
            return [read_tune(located(source), label.rpartition("#")[2], choices)]
        elif corpus in (corpora := self._corpora):
            stored = [corpora.melody(corpus, title)] if slash else corpora.melodies(corpus)
        elif score := typed.read(label):
            return [interpret(cleaned(score), choices)]
        else:
            raise self._not_found(name)
        if choices == Choices():
            return [Reading(melody) for melody in stored]
        return [reinterpret(melody, choices) for melody in stored]

    def pieces(self) -> list[SavedPiece]:
        """The saved melodies by piece, with the one last worked on first."""
        return by_piece(self._saved.all())

    def origin(self, name: str) -> dict[str, Any]:
        return self.saved(name).origin

    def export(
        self,
        names: str | Melody | Iterable[str | Melody],
        path: Path | str,
        force: bool = False,
        choices: Choices | None = None,
        suffix: str | None = None,
        accompany: str | None = None,
        pattern: str | None = None,
        remark: Callable[[str], object] = lambda _: None,
    ) -> list[Path]:
        """Write one file of the kind that `path` ends in, or, given a suffix, a folder of them.

        `accompany` is `original` for the parts that each melody came with, `chords` for its chords
        played in `pattern`, `choir`, or `none` for a descant without its tune. `remark` is told
        what the user should know of the result.
        """
        path, melodies = located(path), []
        for name in [names] if isinstance(names, str | Melody) else names:
            found = [Reading(name)] if isinstance(name, Melody) else self.read(name, choices)
            melodies += [reading.melody for reading in found]
        melodies = _distinct(melodies, file_names=bool(suffix))
        if suffix and path.suffix.lower() != suffix:
            files = {path / f"{_file_name(melody.name)}{suffix}": [melody] for melody in melodies}
        else:
            files = {path: melodies}
        for file in files:
            check_output(file, force)
        contents = {}
        for file, held in files.items():
            accompany = _that_fits(file.suffix, accompany)
            scores = [self.arranged(each, file.suffix, accompany, pattern) for each in held]
            contents[file] = formats.render(scores, file.suffix)
            for name, news in ((score.name, news) for score in scores for news in score.remarks):
                remark(f"{name}: " * (len(melodies) > 1) + news)
        for done, (file, content) in enumerate(contents.items(), 1):
            write_output(file, content, force)
            self._progress("Writing files", done, len(files))
        return [*files]

    def _not_found(self, name: str) -> DescantError:
        if os.path.isdir(name):  # noqa: PTH112
            return DescantError(f"{name} is a folder. Read it with: corpus add NAME {name}")
        if Path(name).suffix.lower() in formats.READERS:
            return DescantError(f"{name}: No such file or directory.")
        chorales = [f"chorales/{title}" for title in CHORALES]
        return unknown(
            "melody", plain(name), [*self.names(), *self._corpora.addresses(), *chorales]
        )


def _that_fits(suffix: str, accompany: str | None) -> str | None:
    if suffix.lower() != ".csv":
        return accompany
    if accompany not in (None, "none"):
        raise DescantError(
            "A note table holds only the tune. For other parts, write .mid, .musicxml or .abc."
        )
    return "none"


def _file_name(name: str) -> str:
    return re.sub(r"[^\w ,'()#+.-]", "_", name)[:60].strip(". ") or "melody"


def _distinct(melodies: list[Melody], file_names: bool) -> list[Melody]:
    """Melodies with one name would run together in a table, or overwrite each other's file."""
    seen: dict[str, Melody] = {}
    for number, melody in enumerate(melodies, 1):
        name = _file_name(melody.name) if file_names else melody.name
        if name.casefold() in seen:
            name = f"{number}-{name}"
        seen[name.casefold()] = replace(melody, name=name)
    return [*seen.values()]

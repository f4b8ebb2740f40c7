"""Opening, starting and exporting melodies, and going back through their history."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from descant_engine import formats
from descant_engine.built_in import CHORALES
from descant_engine.inference import Choices, Reading
from descant_engine.music import Melody
from descant_tui.dialogs import Ask, Choose, FilePicker
from descant_tui.dialogs.saving import confirm_overwrite
from descant_tui.narration import about_reading
from descant_tui.screens.compose.export_picker import ExportPicker
from descant_tui.screens.compose.state import ComposeState
from descant_tui.screens.compose.tune_actions import TuneActions

TYPING = "In ABC, as in: K:G M:3/4 D | G2 A | B3"
BEGINNINGS = {
    "continue": "Add bars to this melody",
    "invent": "Write a whole tune: a jig, a hymn, a song over chords",
    "record": "Play it on a MIDI keyboard, against a click",
    "type": "Write out its notes",
    "descant": "Write a second line above or below this tune",
}


class FileActions:
    def __init__(
        self, state: ComposeState, tunes: TuneActions, on_open: Callable[[], object]
    ) -> None:
        self._state, self._app, self._session = state, state.app, state.app.session
        self._tunes, self._on_open = tunes, on_open

    def open(self, melody: str | Melody, choices: Choices | None = None, source: str = "") -> None:
        studio = self._state.studio
        self._session.sound.stop()
        self._state.perform("Opening", lambda: studio.open(melody, choices, source=source))
        self._on_open()

    def open_file(self) -> None:
        def read(path: Path) -> None:
            name, reader = str(path.resolve()), self._session.melodies.read
            self._app.run_task("Reading", lambda: reader(name), lambda got: self._pick(name, got))

        self._app.ask(FilePicker("Open a melody", formats.READERS), read)

    def browse(self) -> None:
        def choose(saved: list[str]) -> None:
            names = [*reversed(saved), *(f"chorales/{title}" for title in CHORALES)]
            self._app.ask(Choose("Open a saved melody or a chorale", names), self.open)

        self._app.run_task("Listing", self._session.melodies.names, choose)

    def new(self) -> None:
        app, tunes = self._app, self._tunes

        def begin(way: str) -> None:
            if way in ("continue", "invent", "descant"):
                {"continue": tunes.extend, "invent": tunes.invent, "descant": tunes.descant}[way]()
            elif way == "record":
                from descant_tui.dialogs.record import record_melody

                record_melody(app, lambda recorded: self.open(recorded.name))
            else:
                app.ask(Ask("Type a melody", hint=TYPING), self.open)

        app.ask(Choose("New", BEGINNINGS), begin)

    def export(self) -> None:
        app, session = self._app, self._session
        session.studio.sampler.pause()
        melody = session.studio.melody
        picker = ExportPicker(melody)

        def write(path: Path, overwrite: bool) -> str:
            news, accompany = [f"Wrote {path}"], picker.accompany
            if path.suffix.lower() != ".wav":
                session.melodies.export(
                    melody, path, overwrite, accompany=accompany, remark=news.append
                )
            elif accompany == "original":
                session.sound.write_wav(melody, path, overwrite, accompanied=True)
            else:
                score = session.melodies.arranged(melody, path.suffix, accompany, None)
                session.sound.write_wav(
                    score if score.parts[1:] else melody, path, overwrite, False
                )
            return "\n".join(news)

        def save(path: Path, overwrite: bool) -> None:
            app.run_task("Exporting", partial(write, path, overwrite), app.notify)

        app.ask(picker, partial(confirm_overwrite, app, save))

    def undo(self) -> None:
        self._announce(f"Undid: {self._state.studio.undo()}")

    def redo(self) -> None:
        self._announce(f"Redid: {self._state.studio.redo()}")

    def _pick(self, path: str, readings: Sequence[Reading]) -> None:
        """Ask which melody or part of a file is meant, if there are several."""
        first = readings[0]
        if readings[1:]:
            numbers = [reading.number for reading in readings]
            own = None not in numbers and len(set(numbers)) == len(numbers)
            found = {str(r.number if own else n): r for n, r in enumerate(readings, 1)}
            self._app.ask(
                Choose("Which melody?", {n: reading.melody.name for n, reading in found.items()}),
                lambda n: self._pick(f"{path}#{n}", [found[n]]),
            )
        elif first.parts[1:]:
            parts = {
                str(n): f"{part}, {notes} notes" for n, (part, notes) in enumerate(first.parts, 1)
            }
            self._app.ask(
                Choose("Which part?", parts, first.decisions["part"].value.split()[0]),
                lambda n: self.open(path, Choices(part=int(n))),
            )
        else:
            self.open(first.melody, source=path)
        if not readings[1:] and (news := about_reading(first, guesses=not first.parts[1:])):
            self._app.notify(news, timeout=8)

    def _announce(self, news: str) -> None:
        self._state.reload()
        self._app.clear_notifications()
        self._app.notify(news, timeout=1.5)

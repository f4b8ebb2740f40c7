"""The keys that open, start, keep and export melodies."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType

from descant_engine import formats
from descant_engine.built_in import CHORALES
from descant_engine.inference import Choices, Reading
from descant_engine.music import Melody
from descant_tui.dialogs import Ask, Choose, Confirm, FilePicker, ask_where
from descant_tui.screens.base import MelodySent
from descant_tui.screens.compose.desk import Desk
from descant_tui.screens.compose.forms import continuation_form, invention_form
from descant_tui.screens.compose.variants_pane import VariantsPane

TYPING = "In ABC, as in: K:G M:3/4 D | G2 A | B3"
BEGINNINGS = {
    "continue": "Add bars to this melody",
    "invent": "Compose from only a key, a metre and a number of bars",
    "record": "Play it on a MIDI keyboard, against a click",
    "type": "Write out its notes",
}


class Filing(Desk):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "open", "Open", tooltip="Open a MIDI file or a score"),
        Binding("O", "browse", "Open a chorale or a saved melody", show=False),
        Binding("e", "export", "Export", tooltip="Export it: the name's ending sets the format"),
        Binding("u,ctrl+z", "undo", "Undo"),
        Binding("U,ctrl+y", "redo", "Redo", show=False),
        Binding("n", "new", "New", tooltip="Continue, invent, record or type a melody"),
        Binding("left_square_bracket", "walk(-1)", "The variant before", show=False),
        Binding("right_square_bracket", "walk(1)", "The variant after", show=False),
        Binding("ctrl+s", "keep", "Keep this melody as a variant", show=False),
    ]

    def action_open(self) -> None:
        def read(path: Path) -> None:
            name = str(path.resolve())
            reading = self.session.melodies.read
            self.app.run_task("Reading", lambda: reading(name), lambda got: self._pick(name, got))

        self.app.ask(FilePicker("Open a melody", formats.READERS), read)

    def action_browse(self) -> None:
        def choose(saved: list[str]) -> None:
            names = [*reversed(saved), *(f"chorales/{title}" for title in CHORALES)]
            self.app.ask(Choose("Open a saved melody or a chorale", names), self._open)

        self.app.run_task("Listing", self.session.melodies.names, choose)

    def on_melody_sent(self, sent: MelodySent) -> None:
        self._open(sent.melody, source=sent.name or "")

    def action_new(self) -> None:
        melody, studio = self.sketch.melody, self.studio

        def begin(way: str) -> None:
            if way == "continue":
                self.app.ask(
                    continuation_form(melody),
                    lambda bars: self.perform("Composing", lambda: studio.extend(bars)),
                )
            elif way == "invent":
                self.app.ask(
                    invention_form(melody),
                    lambda plan: self.perform("Composing", lambda: studio.invent(*plan)),
                )
            elif way == "record":
                from descant_tui.dialogs.record import record_melody

                record_melody(self.app, lambda recorded: self._open(recorded.name))
            else:
                self.app.ask(Ask("Type a melody", hint=TYPING), self._open)

        self.app.ask(Choose("New", BEGINNINGS), begin)

    def action_export(self) -> None:
        self.studio.sampler.pause()
        melody = self.studio.melody

        def save(path: Path, overwrite: bool) -> None:
            sounded = path.suffix.lower() == ".wav"
            write = self.session.sound.write_wav if sounded else self.session.melodies.export
            self.app.run_task(
                "Exporting",
                lambda: write(melody, path, overwrite),
                lambda _: self.app.notify(f"Wrote {path}"),
            )

        title = "Export as .mid, .musicxml, .abc, .krn, .csv, .svg or .wav"
        ask_where(self.app, title, f"{melody.name}.mid", save)

    def action_keep(self) -> None:
        self.perform("Keeping", self.studio.variants.keep)

    def action_undo(self) -> None:
        self._tell(f"Undid: {self.studio.undo()}")

    def action_redo(self) -> None:
        self._tell(f"Redid: {self.studio.redo()}")

    def action_walk(self, by: int) -> None:
        self.family.action_move(by)

    def on_variants_pane_walked(self, walked: VariantsPane.Walked) -> None:
        with self.app.plain_errors():
            if self.studio.sketch.kept and not self.studio.sampler.running:
                self.studio.open(walked.name)
                self.catch_up(relist=False)
            else:
                # Keeping the melody that is left may mean loading its chain.
                self.perform("Opening", lambda: self.studio.open(walked.name))

    def action_delete_variant(self) -> None:
        if variant := self.family.variant:
            self.app.ask(
                Confirm(f"Delete {variant.name}?"),
                lambda _: self.perform(
                    "Deleting", lambda: self.studio.variants.delete(variant.name)
                ),
            )

    def _pick(self, path: str, readings: Sequence[Reading]) -> None:
        """Ask which melody or part of a file is meant, if there are several."""
        first = readings[0]
        if readings[1:]:
            tunes = {str(n): reading.melody.name for n, reading in enumerate(readings, 1)}
            self.app.ask(
                Choose("Which melody?", tunes),
                lambda n: self._pick(f"{path}#{n}", [readings[int(n) - 1]]),
            )
        elif first.parts[1:]:
            parts = {
                str(n): f"{part}, {notes} notes" for n, (part, notes) in enumerate(first.parts, 1)
            }
            self.app.ask(
                Choose("Which part?", parts, first.decisions["part"].value.split()[0]),
                lambda n: self._open(path, Choices(part=int(n))),
            )
        else:
            self._open(first.melody, source=path)
            if guesses := [
                f"{subject} {value}"
                for subject, (value, source) in first.decisions.items()
                if source == "inferred" and subject in ("key", "meter")
            ]:
                self.app.notify(f"Inferred {' and '.join(guesses)}. ':open' can say otherwise.")

    def _open(self, melody: str | Melody, choices: Choices | None = None, source: str = "") -> None:
        self.session.sound.stop()
        self.perform("Opening", lambda: self.studio.open(melody, choices, source=source))
        self.roll.focus()

    def _tell(self, news: str) -> None:
        self.catch_up(relist=False)
        self.app.clear_notifications()
        self.app.notify(news, timeout=1.5)

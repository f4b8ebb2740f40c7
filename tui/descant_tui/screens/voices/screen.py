"""Opening a score, choosing how it is analysed, marking it, and taking the results away."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from descant_engine.arrays import Bools
from descant_engine.built_in import CHORALES
from descant_engine.formats import READERS
from descant_engine.music import Melody
from descant_engine.voices import parameters
from descant_tui.commands.voices import accuracy_table
from descant_tui.dialogs import Ask, Choose, Confirm, Field, FilePicker, Form, Report
from descant_tui.screens.base import DescantScreen
from descant_tui.screens.voices.score_view import ScoreView
from descant_tui.widgets.piano_roll import PianoRoll

if TYPE_CHECKING:
    from descant_engine.voices.analysis import VoiceAnalysis
    from descant_engine.voices.arrangement import Arrangement
    from descant_engine.voices.labels import Labels
    from descant_sessions.voices import Piece, Source
    from descant_tui.app import DescantApp

FIRST_SCORE = "chorales/bwv359"
WINDOWS = (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 32)
EXPORTS = {
    "curves.csv": "each voice's prominence, as a table",
    "plot.png": "the roll and the curves; .svg and .pdf work too",
    "foreground.mid": "the foreground notes",
    "marks.csv": "your marks, as a labelled table",
}
OPENING = {"open", "chorale", "variant"}
"""The actions that need no score to be open."""


class VoicesScreen(DescantScreen):
    HELP = f"""
    **Voices.** Each bar is a voice's complexity at the playhead, in bits, and `▶` marks the voice
    that leads. The learned method may follow a voice that is not the most complex; the entropy
    method is the paper's. `›` is the selected voice, `M` a muted one and `S` a solo. A part with
    several voices, such as a piano's, has a bar for each, numbered from the top.

    Beneath the roll, `•` is a foreground note, `◆` one that you marked too, and `◇` a mark that
    the method missed. Then come the curves, bright where the voice leads. Click a note to go to
    it, and again to mark it. P, R and F are precision, recall and F against your marks.

    The measures: {"; ".join(f"`{name}` {about}" for name, about in parameters.MEASURES.items())}.
    """
    AUTO_FOCUS = "PianoRoll"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "open", "Open", tooltip="Open a score or a labelled table"),
        Binding("c", "measure(1)", "Measure", tooltip="Show the next measure"),
        Binding("C", "measure(-1)", "Show the previous measure", show=False),
        Binding("w", "window", "Window", tooltip="Type a window length"),
        Binding("left_square_bracket", "stretch(-1)", "Shorten the window", show=False),
        Binding("right_square_bracket", "stretch(1)", "Lengthen the window", show=False),
        Binding("x,enter", "mark", "Mark", tooltip="Mark or unmark this note, and go to the next"),
        Binding("X", "mark_bar", "Mark or unmark this voice to the end of the bar", show=False),
        Binding("d", "method", "Method", tooltip="Find the melody by the next method"),
        Binding("b", "chorale", "Chorale", tooltip="Open a four-part Bach chorale"),
        Binding("e", "export", "Export", tooltip="Export curves, a plot, MIDI or marks"),
        Binding("g", "send", "Compose", tooltip="Send the foreground to Compose"),
        Binding("v", "variant", "Variant", tooltip="Put a variant among its base's voices"),
        Binding("t", "table", "Table", tooltip="Score every measure and window against the marks"),
    ]

    piece: "Piece"

    def __init__(self) -> None:
        super().__init__()
        self.view = ScoreView()
        self._asked = False
        self._method, self._measure = parameters.METHOD, parameters.MEASURE
        self._window = parameters.WINDOW

    def body(self) -> ComposeResult:
        yield self.view

    def reload(self) -> None:
        if self.view.ready:
            self.view.show(self.view.analysis, self.session.voices.marks(self.piece))
        elif not self._asked:
            last = self.session.preferences.get("voices", FIRST_SCORE)
            self.open(last, failed=None if last == FIRST_SCORE else partial(self.open, FIRST_SCORE))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.view.ready or action in OPENING or not hasattr(type(self), f"action_{action}")

    def open(self, source: "Source", failed: Callable[[], object] | None = None) -> None:
        self._asked = True

        def work() -> tuple["Piece", "VoiceAnalysis", "Labels"]:
            voices = self.session.voices
            piece = voices.open(source)
            analysis = voices.analyse(piece, self._method, self._measure, self._window)
            return piece, analysis, voices.marks(piece)

        def opened(result: tuple["Piece", "VoiceAnalysis", "Labels"]) -> None:
            self.piece, analysis, labels = result
            self.view.show(analysis, labels)
            self.refresh_bindings()
            self._analyse()
            if self.piece.source:
                self.session.preferences.set("voices", self.piece.source)

        self.app.run_task("Opening the score", work, opened, failed=failed, group="voices")

    def action_open(self) -> None:
        self.app.ask(FilePicker("Open a score", [*READERS, ".csv.gz"]), self.open)

    def action_chorale(self) -> None:
        self.app.ask(Choose("Open a chorale", CHORALES), lambda name: self.open(f"chorales/{name}"))

    def action_variant(self) -> None:
        names = reversed(self.session.melodies.names())
        self.app.ask(
            Choose("Put a variant among its voices", names), partial(show_among_voices, self.app)
        )

    def action_measure(self, step: int) -> None:
        self._measure = _after(list(parameters.MEASURES), self._measure, step)
        self._analyse()

    def action_method(self) -> None:
        self._method = _after(list(parameters.METHODS), self._method, 1)
        self._analyse()

    def action_stretch(self, step: int) -> None:
        further = (window for window in WINDOWS[::step] if (window - self._window) * step > 0)
        self._set_window(next(further, self._window))

    def action_window(self) -> None:
        field = Field("window", "Seconds", f"{self._window:g}", hint="The paper tried 1 to 4.")

        def read(answers: dict[str, str]) -> float:
            parameters.check_window(seconds := field.number(answers) or 0)
            return seconds

        self.app.ask(Form("Window", [field], read), self._set_window)

    def action_mark(self) -> None:
        if (note := self.view.note) is None:
            self.notify("The selected voice is resting here. Choose another with ↑ and ↓.")
        else:
            self._toggle(np.arange(len(self.piece.notes)) == note, move_on=True)

    def action_mark_bar(self) -> None:
        notes, position = self.piece.notes, self.view.position
        ahead = (notes.parts == self.view.bars.selected) & (notes.ends > position + 1e-6)
        self._toggle(ahead & (notes.bars(notes.onsets) <= notes.bars(position)), move_on=True)

    def on_piano_roll_picked(self, message: PianoRoll.Picked) -> None:
        notes = self.piece.notes
        if message.note is None:
            self.view.go_to(min(max(message.time, 0), notes.moments[-1]))
            return
        note = notes.chord_of(message.note)
        if note == self.view.note:
            with self.app.plain_errors():
                self._toggle(np.arange(len(notes)) == note)
        else:
            self.view.select(notes.parts[note])
            self.view.go_to(notes.onsets[note])

    def action_table(self) -> None:
        self.app.run_task(
            "Scoring every measure",
            partial(self.session.voices.table, self.piece, list(parameters.MEASURES)),
            lambda cells: self.app.push_screen(
                Report(f"Against {self.view.labels.extent}", accuracy_table(cells))
            ),
        )

    def action_send(self) -> None:
        def send(notes: str) -> None:
            self.app.run_task(
                "Saving the foreground",
                partial(self.session.voices.keep, self.piece, self.view.analysis, notes),
                lambda melody: self.app.send_to_compose(melody, melody.name),
            )

        hint = "Leave it empty for the whole foreground, or name a stretch: bars 1-8."
        self.app.ask(Ask("Send the foreground to Compose", hint=hint), send)

    def action_export(self) -> None:
        def name_it(kind: str) -> None:
            picker = FilePicker("Export as", save_as=f"{self.piece.notes.score.name}-{kind}")
            self.app.ask(picker, partial(self._export, kind == "marks.csv"))

        self.app.ask(Choose("Export", EXPORTS), name_it)

    def _export(self, marks: bool, path: Path, force: bool = False) -> None:
        if path.exists() and not force:
            self.app.ask(Confirm(f"Replace {path}?"), partial(self._export, marks, path))
            return
        voices = self.session.voices
        write = (
            partial(voices.export_marks, self.piece, path, force)
            if marks
            else partial(voices.export, self.view.analysis, path, force)
        )
        self.app.run_task("Exporting", write, lambda _: self.notify(f"Wrote {path}."))

    def _set_window(self, seconds: float) -> None:
        self._window = seconds
        self._analyse()

    def _analyse(self) -> None:
        """Bring the analysis into line with the settings."""
        shown, wanted = self.view.analysis, (self._method, self._measure, self._window)

        def show(analysis: "VoiceAnalysis") -> None:
            if analysis.notes is self.piece.notes:
                self.view.show(analysis, self.view.labels)

        self.app.run_task("Analysing", partial(shown.changed, *wanted), show, group="analysis")

    def _toggle(self, chosen: Bools, move_on: bool = False) -> None:
        view, notes = self.view, self.piece.notes
        if not chosen.any():
            return
        labels = self.session.voices.mark(self.piece, chosen, not view.labels.melody[chosen].all())
        view.show(view.analysis, labels)
        following = int(np.flatnonzero(chosen)[-1]) + 1
        if move_on and not view.playing and following < notes.voices[view.bars.selected].stop:
            view.go_to(notes.onsets[following])


def show_among_voices(app: "DescantApp", variant: str | Melody, base: str | None = None) -> None:
    """From any screen: open a variant among its base's other voices, and say whether it leads."""

    async def show(arrangement: "Arrangement") -> None:
        await app.action_show("voices")
        screen = app.get_screen_stack("voices")[0]
        assert isinstance(screen, VoicesScreen)
        screen.open(arrangement.score)
        app.notify(arrangement.verdict, timeout=12)

    app.run_task(
        "Setting it among its voices",
        lambda: app.session.voices.among_voices(variant, base),
        partial(app.call_later, show),
    )


def _after(choices: list[str], current: str, step: int) -> str:
    return choices[(choices.index(current) + step) % len(choices)]

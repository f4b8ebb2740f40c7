"""Recording from a MIDI keyboard: a form, and then the click."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from descant_engine.errors import DescantError
from descant_engine.music import DEFAULT_TEMPO, Key, Melody, Meter
from descant_engine.sound.take import SILENT_BARS
from descant_sessions.recording import NO_INPUT, Recording
from descant_tui.dialogs.base import Dialog
from descant_tui.dialogs.form import Answers, Field, Form

if TYPE_CHECKING:
    from descant_tui.app import DescantApp


def record_melody(app: "DescantApp", then: Callable[[Melody], object]) -> None:
    """Take the user through a recording. `then` gets the melody once it is saved."""
    sound = app.session.sound
    tempo = Field("tempo", "Tempo", f"{DEFAULT_TEMPO:g}", hint="Quarter notes a minute.")

    def ask(inputs: list[str]) -> None:
        if not inputs:
            raise DescantError(NO_INPUT)
        fields = [
            Field("name", "Name", "recording", hint="The click starts when you press Enter."),
            Field("port", "Input", choices=inputs),
            tempo,
            Field("meter", "Metre", "4/4"),
        ]
        app.ask(Form("Record", fields, start), lambda begun: app.ask(Metronome(begun), save))

    def start(answers: Answers) -> Recording:
        speed = tempo.number(answers) or DEFAULT_TEMPO
        return sound.record(answers["name"], speed, Meter.parse(answers["meter"]), answers["port"])

    def save(recording: Recording) -> None:
        app.run_task("Quantising", lambda: recording.save().melody, then)

    app.run_task("Looking for a keyboard", sound.inputs, ask)


class Metronome(Dialog[Recording]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "finish", "Finish and save")]
    DEFAULT_CSS = "Metronome Static { text-align: center; margin: 1 0; }"

    def __init__(self, recording: Recording) -> None:
        super().__init__(f"Recording from {recording.port}", "enter save · esc discard")
        self._recording = recording
        self._display = Static(markup=False)

    def body(self) -> ComposeResult:
        yield self._display

    def on_mount(self) -> None:
        self._timer = self.set_interval(1 / 30, self._tick)

    def on_unmount(self) -> None:
        self._recording.close()

    def action_finish(self) -> None:
        self._timer.stop()
        self.dismiss(self._recording)

    def _tick(self) -> None:
        take, meter = self._recording.take, self._recording.take.meter
        now = int(self._recording.place % meter.bar / meter.pulse)
        beats = "   ".join("○●"[beat == now] for beat in range(round(meter.bar / meter.pulse)))
        played = " ".join(str(Key().spell(press.pitch)) for press in take.presses[-12:])
        self._display.update(
            f"{beats}\n\n{played or 'Come in on any beat.'}\n\n"
            f"A rest of {SILENT_BARS} bars ends the recording."
        )
        if self._recording.over and self.is_active:
            self.action_finish()

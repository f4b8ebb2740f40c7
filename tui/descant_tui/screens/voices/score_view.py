"""The roll, the curves and the bars, kept at one place in the music, with the sound."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

from descant_engine.arrays import Floats
from descant_engine.sound import Playback
from descant_engine.voices.analysis import VoiceAnalysis
from descant_engine.voices.labels import Labels
from descant_tui.screens.voices.bars import VoiceBars
from descant_tui.screens.voices.curves import Curves
from descant_tui.widgets.piano_roll import PianoRoll

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

FRAME = 1 / 30
STATUS = 5
"""The height of the pane beneath the bars."""


class ScoreView(Horizontal):
    DEFAULT_CSS = """
    ScoreView {
        & > #score { width: 1fr; }
        & > #side { width: 30; }
        & #status { padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "play", "Play", tooltip="Play or pause"),
        Binding("left", "step(-1)", "Go back a note", show=False),
        Binding("right", "step(1)", "Go on a note", show=False),
        Binding("shift+left,pageup", "bar(-1)", "Go back a bar", show=False),
        Binding("shift+right,pagedown", "bar(1)", "Go on a bar", show=False),
        Binding("home", "step(-1000000000)", "Go to the start", show=False),
        Binding("end", "step(1000000000)", "Go to the end", show=False),
        Binding("up", "select(-1)", "Select the voice above", show=False),
        Binding("down", "select(1)", "Select the voice below", show=False),
        Binding("m", "mute", "Mute the selected voice", show=False),
        Binding("s", "solo", "Solo the selected voice", show=False),
        Binding("f", "alone", "Hear the foreground alone", show=False),
    ]

    if TYPE_CHECKING:
        app = getters.app(DescantApp)

    analysis: VoiceAnalysis
    labels: Labels

    def __init__(self) -> None:
        super().__init__()
        self.roll, self.bars = PianoRoll(), VoiceBars(classes="pane")
        self.curves = Curves(self.roll)
        self._status = Static(id="status", classes="pane", markup=False)
        self._status.styles.height = STATUS
        self._alone = False
        self._playback: Playback | None = None
        self._accuracy = self._said = ""

    @property
    def ready(self) -> bool:
        return self.bars.analysis is not None

    @property
    def playing(self) -> bool:
        return self._playback is not None and self._playback.playing

    @property
    def position(self) -> float:
        return self.bars.position

    @property
    def note(self) -> int | None:
        """The selected voice's note at the playhead."""
        return self.analysis.notes.sounding(self.bars.selected, self.position)

    def compose(self) -> ComposeResult:
        yield Vertical(self.roll, self.curves, id="score", classes="pane")
        yield Vertical(self.bars, self._status, id="side")

    def on_mount(self) -> None:
        self._timer = self.set_interval(FRAME, self._follow_sound, pause=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.ready

    def show(self, analysis: VoiceAnalysis, labels: Labels) -> None:
        """Draw a new score from its start, or the same one anew from where it was."""
        earlier, notes = self.bars.analysis, analysis.notes
        self.analysis = self.bars.analysis = self.curves.analysis = analysis
        self.labels, self.curves.marks = labels, labels.melody
        if not earlier or earlier.notes is not notes:
            self._pause()
            self.bars.muted, self.bars.soloed = set(), set()
            self.bars.position = float(notes.moments[0])
            self.bars.selected = self.curves.selected = int(analysis.shares.argmax())
            self.roll.cursor = self.roll.playhead = None
            self.roll.show(notes.score)
            self.query_one("#score").border_title = Content(notes.score.name)
            self.on_resize()
            self.refresh_bindings()
        elif self._alone and earlier is not analysis:
            self._play_on()
        found, marks = analysis.foreground, labels.melody
        self.roll.mark(
            highlighted=notes.places[found & ~marks],
            marked=notes.places[found & marks],
            selected=notes.places[marks & ~found],
        )
        unmarked = "No marks yet\nx marks a melody note"
        self._accuracy = f"{labels.extent}\n{labels.strict(found)}" if marks.any() else unmarked
        self.bars.border_title = f"Complexity · {analysis.measure} · {analysis.window:g} s"
        self.curves.refresh()
        self._draw()

    def go_to(self, position: float) -> None:
        self.bars.position = float(position)
        self._play_on()
        self._draw()

    def select(self, part: int) -> None:
        self.bars.selected = self.curves.selected = part % len(self.analysis.notes.names)
        self.curves.refresh()
        self._draw()

    def action_play(self) -> None:
        if self.playing:
            self._pause()
        else:
            self._play()
        self._draw()

    def action_step(self, steps: int) -> None:
        self.go_to(_stepped(self.analysis.notes.moments, self.position, steps))

    def action_bar(self, steps: int) -> None:
        notes = self.analysis.notes
        self.go_to(max(notes.moments[0], _stepped(notes.barlines, self.position, steps)))

    def action_select(self, step: int) -> None:
        self.select(self.bars.selected + step)

    def action_mute(self) -> None:
        self.bars.muted ^= {self.bars.selected}
        self.bars.soloed -= self.bars.muted
        self.go_to(self.position)

    def action_solo(self) -> None:
        self.bars.soloed ^= {self.bars.selected}
        self.bars.muted -= self.bars.soloed
        self.go_to(self.position)

    def action_alone(self) -> None:
        self._alone = not self._alone
        self.go_to(self.position)

    def on_resize(self) -> None:
        self.curves.styles.height = self.curves.height_for(self.size.height - 2)
        self.query_one("#side").styles.width = self.bars.width_for(self.size - (0, STATUS))
        if self.ready:
            self.call_after_refresh(self._draw)

    def on_piano_roll_scrolled(self) -> None:
        self.curves.refresh()

    def on_voice_bars_picked(self, message: VoiceBars.Picked) -> None:
        self.select(message.part)

    def _play(self) -> None:
        session, parts = self.app.session, range(len(self.analysis.notes.names))
        heard = np.isin(parts, list(self.bars.soloed or set(parts) - self.bars.muted))
        performance = session.voices.performance(self.analysis, heard, self._alone)
        self._playback = session.sound.play(performance, self.position)
        self._timer.resume()

    def _play_on(self) -> None:
        """If it is playing, carry on from the playhead with what is now to be heard."""
        if self.playing:
            self._play()

    def _pause(self) -> None:
        if self._playback:
            self._playback.stop()
        self._playback = None
        self._timer.pause()

    def _follow_sound(self) -> None:
        if not (playback := self._playback):
            return
        if (position := playback.position) is None:
            self._pause()
            position = self.analysis.notes.moments[0] if playback.finished else self.position
        self.bars.position = float(position)
        self._draw()

    def _draw(self) -> None:
        analysis, notes = self.analysis, self.analysis.notes
        note = None if self.playing else self.note
        self.roll.cursor = None if note is None else int(notes.places[note])
        self.roll.playhead = self.position
        self.bars.refresh()
        leader = int(analysis.leaders(self.position)[0])
        minutes, seconds = divmod(int(notes.milliseconds(self.position)) // 1000, 60)
        title = f"Foreground{' alone' * self._alone} · {analysis.method}"
        place = f"bar {notes.bars(self.position)} · {minutes}:{seconds:02}"
        text = f"{'▶ ' + notes.names[leader] if leader >= 0 else 'No one leads'}\n{self._accuracy}"
        shown, count = self.bars.shown, len(notes.names)
        page = f"↑↓ voices {shown.start + 1}-{shown.stop} of {count}"
        hint = page if 0 < len(shown) < count else "m mute, s solo, f alone"
        if (said := title + place + text + hint) != self._said:
            self._said, self.bars.border_subtitle = said, hint
            self._status.border_title, self._status.border_subtitle = title, place
            self._status.update(text, layout=False)


def _stepped(times: Floats, position: float, steps: int) -> float:
    """The time so many on from the position, or back from it, short of running off the end."""
    if steps > 0:
        index = np.searchsorted(times, position + 1e-6) + steps - 1
        return max(position, float(times.take(index, mode="clip")))
    return float(times.take(np.searchsorted(times, position - 1e-6) + steps, mode="clip"))

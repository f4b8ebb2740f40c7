"""The keys that play."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from descant_engine.music import Melody, editing
from descant_engine.sound import Playback
from descant_tui.screens.compose.desk import FRAME_SECONDS, Desk
from descant_tui.screens.compose.melody_pane import MelodyPane
from descant_tui.screens.compose.note_pane import NotePane

Span = tuple[float | None, float | None]


class Listening(Desk):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "play", "Play", tooltip="Play the selection or the whole, or stop"),
        Binding("p", "play_on", "Play from the cursor", show=False),
        Binding("P", "loop", "Play in a loop", show=False),
        Binding("a", "swap", "A/B: swap between this and the original as it plays", show=False),
        Binding("A", "pin", "Use this melody as the other side of A/B", show=False),
    ]

    _playback: Playback | None = None
    _heard: Melody | None = None
    _span: Span = (None, None)
    _looping = False
    _other_side = False

    def on_mount(self) -> None:
        self.set_interval(FRAME_SECONDS, self._follow)

    def action_play(self) -> None:
        if self.session.sound.position is None:
            self._start(self._selected())
        else:
            self.session.sound.stop()

    def action_play_on(self) -> None:
        self._start((float(self.roll.melody.onsets[self.roll.note]), None))

    def action_loop(self) -> None:
        self._start(self._selected(), looping=True)

    def action_swap(self) -> None:
        if self._playback and self._playback.playing:
            self._other_side = not self._other_side
            self._play(self._playback.position)
        else:
            self._start(self._selected(), other_side=True)

    def action_pin(self) -> None:
        self.pinned = None if self.reference.same_notes(self.sketch.melody) else self.sketch.melody
        self.app.notify(f"A/B now compares with {self.reference.name}.")
        self.draw()

    def catch_up(self, relist: bool = True) -> None:
        super().catch_up(relist)
        playing = self._playback and self._playback.playing
        if (
            self._playback
            and playing
            and self._heard
            and not self._heard.same_notes(self.sketch.melody)
        ):
            self._other_side = False
            self._play(self._playback.position)

    def heading(self, title: str) -> Content:
        if not self._other_side:
            return Content(title)
        playing = f" ♪ {self.reference.name} ", "bold $background on $accent"
        return Content.assemble(playing, f" a goes back to {self.sketch.melody.name}")

    def hear_passage(self, note: int, pitch: int) -> None:
        """Play a note with its neighbours, at the given pitch."""
        melody = editing.with_pitch(self.sketch.melody, [note], pitch)
        passage = range(max(0, note - 3), min(note + 2, len(melody)))
        self.session.sound.play(melody, *editing.span(melody, passage))

    def on_melody_pane_edited(self, edit: MelodyPane.Edited) -> None:
        if edit.audible and self.session.sound.position is None:
            with self.app.plain_errors():
                self.session.sound.audition(int(self.roll.melody.pitches[self.roll.note]))

    def on_note_pane_pointed(self, pointed: NotePane.Pointed) -> None:
        self.roll.ghosts = {self.roll.note: pointed.pitch}
        with self.app.plain_errors():
            self.session.sound.audition(pointed.pitch)

    def on_note_pane_chosen(self, chosen: NotePane.Chosen) -> None:
        with self.app.plain_errors():
            if chosen.taken:
                self.roll.put(chosen.pitch)
                self.roll.focus()
            else:
                self.hear_passage(self.roll.note, chosen.pitch)

    def _selected(self) -> Span:
        notes = self.roll.selection
        return editing.span(self.roll.melody, notes) if notes else (None, None)

    def _start(self, span: Span, looping: bool = False, other_side: bool = False) -> None:
        self._span, self._looping, self._other_side = span, looping, other_side
        self._play()

    def _play(self, place: float | None = None) -> None:
        """Play the span, or the rest of it. `_follow` starts the loop again after such a rest."""
        self._heard, (start, end) = self.roll.melody, self._span
        self._playback = self.session.sound.play(
            self.reference if self._other_side else self._heard,
            start if place is None else place,
            end,
            loop=self._looping and place is None,
        )
        self.draw()

    def _follow(self) -> None:
        if self.app.current_mode != "compose":
            return
        if self._playback and not self._playback.playing:
            again, self._playback = self._looping and self._playback.finished, None
            self._other_side &= again
            with self.app.plain_errors():
                self._play() if again else self.draw()
        self.roll.playhead = self.session.sound.position

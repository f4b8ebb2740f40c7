"""The Compose screen lays out its panes, and passes keys and messages between its parts."""

from contextlib import suppress
from operator import attrgetter
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Grid

from descant_engine.errors import DescantError
from descant_engine.music.editing import counterparts
from descant_tui.screens.base import DescantScreen, MelodySent, ModelSent
from descant_tui.screens.compose.assessment import Assessment
from descant_tui.screens.compose.chord_actions import ChordActions
from descant_tui.screens.compose.cursor_keeper import CursorKeeper
from descant_tui.screens.compose.edit_actions import EditActions
from descant_tui.screens.compose.file_actions import FileActions
from descant_tui.screens.compose.keymap import KEYS
from descant_tui.screens.compose.melody_pane import MelodyPane
from descant_tui.screens.compose.note_pane import NotePane
from descant_tui.screens.compose.sampler_pane import SamplerPane
from descant_tui.screens.compose.state import FRAME_SECONDS, ComposeState
from descant_tui.screens.compose.style_pane import StylePane
from descant_tui.screens.compose.transport import Transport
from descant_tui.screens.compose.tune_actions import TuneActions
from descant_tui.screens.compose.variants_pane import VariantsPane

WATCH_SECONDS = 0.5


class ComposeScreen(DescantScreen):
    HELP = """
    **Compose.** Lock the notes that you want to keep, or select some bars with `z`; press `v` for
    variants, and listen. `h` finds chords, `H` types them, and `j` offers others at the cursor.
    `n` starts a tune, `D` adds a descant, and `E` lists the edits. `s` shows the sampler at work.
    Tab goes from pane to pane. Every change can be undone, and is saved as you make it.
    """
    AUTO_FOCUS = "MelodyPane"
    BINDINGS: ClassVar[list[BindingType]] = KEYS
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide"), (170, "-vast")]  # noqa: RUF012
    DEFAULT_CSS = """
    ComposeScreen {
        & Grid { grid-size: 2 2; grid-columns: 1fr 27; grid-rows: 1fr 9; }
        & .pane { width: 100%; height: 100%; }
        & MelodyPane { row-span: 2; }
        & StylePane, & SamplerPane { display: none; }
        &.-sampling MelodyPane, &.-teaching MelodyPane { row-span: 1; }
        &.-sampling SamplerPane, &.-teaching SamplerPane { display: block; }
        &.-wide Grid, &.-vast Grid { grid-columns: 1fr 36; }
        &.-teaching Grid { grid-rows: 1fr 10; }
        &.-teaching SamplerPane { column-span: 2; }
        &.-tall Grid { grid-rows: 2fr 1fr; }
        &.-vast.-tall Grid { grid-size: 2 3; grid-columns: 1fr 44; grid-rows: 1fr 16 1fr; }
        &.-vast.-tall MelodyPane { row-span: 3; }
        &.-vast.-tall StylePane { display: block; }
        &.-vast.-tall.-sampling Grid {
            grid-size: 4 2; grid-columns: 38 1fr 44 44; grid-rows: 1fr 20;
        }
        &.-vast.-tall.-sampling MelodyPane { column-span: 4; row-span: 1; }
        &.-vast.-tall.-teaching Grid {
            grid-size: 3 2; grid-columns: 60 1fr 1fr; grid-rows: 1fr 20;
        }
        &.-vast.-tall.-teaching MelodyPane { column-span: 3; row-span: 1; }
        &.-teaching VariantsPane, &.-vast.-tall.-teaching StylePane { display: none; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.state = state = ComposeState(self.app)
        # First, so that the panes never see a cursor that is past the last note.
        state.observe(CursorKeeper(state).follow)
        self.roll, self.choices = MelodyPane(state), NotePane(state)
        self.sampler, self.variants = SamplerPane(state), VariantsPane(state)
        self.transport = Transport(state)
        self.chords = ChordActions(state, self.transport)
        self.tunes, self.edits = TuneActions(state, self.roll.focus), EditActions(state, self.roll)
        self.files = FileActions(state, self.tunes, on_open=self.roll.focus)
        self.assessment = Assessment(state, self.roll, self.transport)
        state.observe(self._lay_out)
        state.observe(self._follow_locks)

    def body(self) -> ComposeResult:
        yield Grid(self.roll, self.choices, self.sampler, StylePane(self.state), self.variants)

    def on_mount(self) -> None:
        self.set_interval(FRAME_SECONDS, self._frame)
        self.set_interval(WATCH_SECONDS, self._watch_session)

    def reload(self) -> None:
        state, first = self.state, not self.state.ready
        if not state.studio.book.current():
            self.roll.border_title = "Opening a chorale…"
            state.perform(
                "Opening a chorale", lambda: state.studio.sketch, lambda _: self.refresh_bindings()
            )
            return
        state.reload(variants=True)
        if first:
            self.refresh_bindings()
            self._return_to_place()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.state.ready or parameters == ("files.open_file",)

    def action_call(self, method: str, *arguments: int) -> None:
        attrgetter(method)(self)(*arguments)

    def on_melody_sent(self, sent: MelodySent) -> None:
        self.files.open(sent.melody, source=sent.name or "")

    def on_model_sent(self, sent: ModelSent) -> None:
        self.sampler.use_model(sent.model)

    def on_rows_chosen(self) -> None:
        self.roll.focus()

    def on_sampler_pane_finished(self) -> None:
        self.roll.fit_range()

    def on_note_pane_pointed(self, pointed: NotePane.Pointed) -> None:
        self.roll.ghosts = {self.state.note: pointed.pitch}
        with self.app.plain_errors():
            self.session.sound.audition(pointed.pitch)

    def on_note_pane_chosen(self, chosen: NotePane.Chosen) -> None:
        with self.app.plain_errors():
            if chosen.taken:
                self.roll.put(chosen.pitch)
                self.roll.focus()
            else:
                self.transport.hear_passage(self.state.note, chosen.pitch)

    def on_unmount(self) -> None:
        state = self.state
        # A read-only session can still be looked at.
        with suppress(DescantError):
            state.studio.sampler.pause()
            if state.ready:
                selection, pinned = state.selection, state.pinned and state.pinned.name
                place = state.note, selection.start, selection.stop, pinned, self.sampler.teaching
                self.session.preferences.set("place in Compose", place)

    def _lay_out(self) -> None:
        """The sampler has a pane only while it has a chain to show."""
        self.set_class(bool(self.state.chain or self.state.sketch.chain), "-sampling")

    def _follow_locks(self) -> None:
        """The sketch numbers them as they were before a run that varies the rhythm."""
        sketch, melody = self.state.sketch, self.state.melody
        if (
            melody is not sketch.melody
            and sketch.settings.locks
            and sketch.settings.vary != "pitch"
        ):
            self.roll.mark(locked=counterparts(sketch.settings.locks, sketch.melody, melody))

    def _return_to_place(self) -> None:
        if place := self.session.preferences.get("place in Compose"):
            note, first, stop, pinned, teaching = place
            self.sampler.teach(teaching)
            if pinned and self.state.studio.variants.number(pinned):
                self.state.pinned = self.session.melodies.find(pinned)
            self.state.select(note, range(first, stop))

    def _frame(self) -> None:
        self.state.follow_chain()
        if self.app.current_mode == "compose":
            self.roll.playhead = self.transport.poll()

    def _watch_session(self) -> None:
        """A shell may change the melody too, and keys must not act on one that is not shown."""
        if self.state.ready and self.is_active and not self.app.tasks:
            with suppress(DescantError):
                now, shown = self.state.studio.book.current(), self.state.sketch
                if now and (now.number, now.variant) != (shown.number, shown.variant):
                    self.state.reload(variants=True)

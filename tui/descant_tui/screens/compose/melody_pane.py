"""The piano roll with a cursor and a selection, and the keys that change notes by hand."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from descant_engine.errors import DescantError
from descant_engine.harmony.backing import plays_chords
from descant_engine.model.prediction import Prediction
from descant_engine.music import Key, Melody, editing
from descant_engine.music.selection import parse_notes, written_notes
from descant_sessions.studio.chord_editor import locked_chords
from descant_sessions.studio.sketch import Sketch
from descant_tui import narration
from descant_tui.dialogs import Answers, Field, Form
from descant_tui.screens.compose.cursor_keeper import settled
from descant_tui.screens.compose.drawing import ghosts, hints, surprise_lane
from descant_tui.screens.compose.forms import KEY_HINT
from descant_tui.screens.compose.state import ComposeState
from descant_tui.widgets.music_view import MusicView
from descant_tui.widgets.piano_roll import PianoRoll

ON_STAFF = "staff view"
LOCK = Binding.Group("Lock")


def _key(keys: str, action: str, meaning: str) -> Binding:
    return Binding(keys, action, meaning, show=False)


class MelodyPane(MusicView):
    HELP = """
    **The melody.** `S` switches between the piano roll, where each note is a block at its pitch,
    and the staff, where `ξ` and `7` are rests; `+` and `-` change the size of either. Faint marks
    are the original's notes, or a proposal's. Beneath them `▲` is the cursor, `━` the selection,
    `■` a locked note, `•` an odd one, and `╰──╯` a phrase. The columns marked *bits* are each
    note's surprise. Chord symbols stand above the notes, marked *inf.* if inferred, and `■` if
    locked. The first verse is below. On the ruler, `‖:` and `:‖` are repeat signs, and `┌1.` starts
    an ending. A descant's tune is drawn dimly. Keys act on the selection, or else on the note at
    the cursor.
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("l", "lock", "Lock", tooltip="Lock or free notes against the sampler", group=LOCK),
        Binding("L", "lock_by_name", "Lock", tooltip="Type the locks: bars 1-2, last", group=LOCK),
        Binding("S", "switch_view", "Staff", tooltip="Switch between the staff and the piano roll"),
        _key("left", "move(-1)", "The note before"),
        _key("right", "move(1)", "The note after"),
        _key("pageup,ctrl+left", "leap(-1)", "Back a bar"),
        _key("pagedown,ctrl+right", "leap(1)", "On a bar"),
        _key("home", "move(-100000)", "The first note"),
        _key("end", "move(100000)", "The last note"),
        _key("shift+left", "move(-1, True)", "Select leftwards"),
        _key("shift+right", "move(1, True)", "Select rightwards"),
        _key("x", "select_phrase", "Select the phrase, or nothing"),
        Binding("escape", "move(0)", show=False),
        _key("up", "step(1)", "Up the scale"),
        _key("down", "step(-1)", "Down the scale"),
        _key("shift+up", "transpose(1)", "Up a semitone"),
        _key("shift+down", "transpose(-1)", "Down a semitone"),
        _key("ctrl+up,alt+up", "transpose(12)", "Up an octave"),
        _key("ctrl+down,alt+down", "transpose(-12)", "Down an octave"),
        _key("greater_than_sign", "stretch(1)", "Longer"),
        _key("less_than_sign", "stretch(-1)", "Shorter"),
        _key("slash", "split", "Split a note in two"),
        _key("delete,backspace", "remove", "Make a note a rest"),
        _key("full_stop", "phrase_end", "End a phrase here, or join it to the next"),
        _key("k", "key", "Change the key"),
    ]

    def __init__(self, state: ComposeState) -> None:
        super().__init__(classes="pane")
        self._state, self._studio = state, state.studio
        self._original: Melody | None = None
        self._sketch: Sketch | None = None
        self._prediction: Prediction | None = None
        self._selection = range(0)
        self._titles = Content(), Content()
        self.set_reactive(MusicView.shows_staff, bool(state.app.session.preferences.get(ON_STAFF)))
        state.observe(self._sync)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._state.ready

    def resume(self, notes: int) -> None:
        """Take the focus back from another pane, and move."""
        self.focus()
        self.action_move(notes)

    def action_switch_view(self) -> None:
        self.shows_staff = not self.shows_staff
        if self.shows_staff and not self.page:
            self.notify("This melody has too many empty bars for the staff.", severity="warning")
        # A read-only session can still be looked at.
        with suppress(DescantError):
            self._state.app.session.preferences.set(ON_STAFF, self.shows_staff)

    def action_move(self, notes: int, selecting: bool = False) -> None:
        state, selection = self._state, self._state.selection
        note = max(0, min(state.note + notes, len(state.melody) - 1))
        anchor = state.note
        if selection:
            anchor = selection[-1] if state.note == selection[0] else selection[0]
        span = range(min(anchor, note), max(anchor, note) + 1)
        state.select(note, span if selecting and len(span) > 1 else range(0))

    def action_leap(self, direction: int) -> None:
        self._state.select(editing.bar_away(self._state.melody, self._state.note, direction))

    def action_select_phrase(self) -> None:
        state = self._state
        phrase = next(phrase for phrase in state.melody.phrases if state.note in phrase)
        state.select(phrase[-1], range(0) if state.selection == phrase else phrase)

    def on_piano_roll_picked(self, picked: PianoRoll.Picked) -> None:
        if picked.note is not None:
            self.action_move(picked.note - self._state.note, picked.shift)

    def action_lock(self) -> None:
        chosen, locks = set(self._state.chosen), set(self._studio.sketch.settings.locks)
        self._studio.lock_only(locks - chosen if chosen <= locks else locks | chosen)
        # A selection left in place would confine the next sampling to the notes just locked.
        self._state.selection = range(0)
        self._state.reload()

    def action_lock_by_name(self) -> None:
        studio = self._studio
        now = written_notes(studio.sketch.settings.locks, len(studio.melody))
        hint = "As in 'bars 1-2, last', or notes '1-4,12'. A pickup is bar 0. Empty frees them all."

        def lock(answers: Answers) -> None:
            studio.lock_only(parse_notes(answers["notes"], studio.melody))
            self._state.reload()

        self.app.push_screen(Form("Lock", [Field("notes", "Keep", now, hint=hint)], lock))

    def action_step(self, direction: int) -> None:
        self.edit("change a pitch", lambda m, notes: editing.stepped(m, notes, direction), True)

    def action_transpose(self, by: int) -> None:
        self.edit("change a pitch", lambda m, notes: editing.transposed(m, notes, by), True)

    def put(self, pitch: int) -> None:
        self.edit("change a pitch", lambda m, _: editing.with_pitch(m, [self._state.note], pitch))

    def action_stretch(self, direction: int) -> None:
        self.edit("change a length", lambda m, notes: editing.stretched(m, notes, direction))

    def action_split(self) -> None:
        self.edit("split a note", editing.split)

    def action_remove(self) -> None:
        first = self._state.chosen[0]
        self.edit("remove a note", editing.removed)
        self._state.select(first)

    def action_phrase_end(self) -> None:
        note = self._state.note
        ends = not self._state.melody.phrase_ends[note]
        self.edit("change a phrase", lambda m, _: editing.with_phrase_end(m, [note], ends))

    def action_key(self) -> None:
        fields = [
            Field("key", "Key", str(self._state.melody.key), hint=KEY_HINT),
            Field("move", "Transpose", True, hint="Say no to correct a key that was misread."),
        ]

        def change(answers: Answers) -> None:
            key = Key.parse(answers["key"])
            self.edit("change the key", lambda m, _: editing.in_key(m, key, answers["move"]))

        self.app.push_screen(Form("Key", fields, change))

    def edit(
        self, action: str, change: Callable[[Melody, Sequence[int]], Melody], audible: bool = False
    ) -> None:
        state, sound = settled(self._state), self._state.app.session.sound

        def checked(melody: Melody) -> Melody:
            # A shell on the same session may have shortened the melody since it was drawn.
            return change(melody, state.chosen) if state.chosen[-1] < len(melody) else melody

        self._studio.edit(action, checked)
        state.reload()
        if audible and sound.position is None:
            sound.audition(int(state.melody.pitches[state.note]))

    def _sync(self) -> None:
        """Painting the roll is most of the cost of a key, so it is done only for a change."""
        state, melody = self._state, self._state.melody
        if not self.notes or melody is not self.notes.melody:
            self.show(melody, keep_view=state.original is self._original)
            self._original = state.original
        if state.sketch is not self._sketch:
            self._sketch = state.sketch
            self.mark(locked=state.sketch.settings.locks, highlighted=())
            self.locked_chords = locked_chords(state.sketch)
        if state.selection != self._selection:
            self._selection = state.selection
            self.mark(selected=state.selection)
        if state.prediction is not self._prediction:
            self._prediction = state.prediction
            self.lane = surprise_lane(state.prediction) if state.prediction else None
        if self._titles != (titles := (self._heading(), self._footing())):
            self._titles = self.border_title, self.border_subtitle = titles
        self.cursor = state.note
        self.ghosts = ghosts(state.step) or editing.differences(melody, state.reference)

    def _heading(self) -> Content:
        state = self._state
        if state.hearing_reference:
            playing = f" ♪ {state.reference.name} ", "bold $background on $accent"
            return Content.assemble(playing, f" a goes back to {state.sketch.melody.name}")
        bits = f" · {state.prediction.bits_per_note:.2f} bits" if state.prediction else ""
        return Content(narration.title(state.sketch) + bits)

    def _footing(self) -> Content:
        state = self._state
        muted = f"{'chords' if plays_chords(state.melody) else 'other parts'} muted"
        said = " · ".join(narration.constraints(state.sketch) + [muted] * state.muted)
        return Content(said) or hints("←→ note", "↑↓ pitch", "shift+←→ select", "h chords")

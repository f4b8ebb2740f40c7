"""Typing, choosing and locking the melody's chords, and harmonising it."""

from typing import TYPE_CHECKING

from descant_engine.errors import DescantError
from descant_engine.harmony.chord_editing import chords_under
from descant_engine.wording import counted
from descant_sessions.harmony import MOST_SEQUENCES, USUAL_COUNT
from descant_sessions.studio.chord_editor import locked_chords
from descant_tui.dialogs import Answers, Field, Form
from descant_tui.screens.compose.chord_line_dialog import ChordLineDialog
from descant_tui.screens.compose.chord_picker import ChordPicker
from descant_tui.screens.compose.cursor_keeper import settled
from descant_tui.screens.compose.state import ComposeState
from descant_tui.screens.compose.transport import Transport

if TYPE_CHECKING:
    from descant_sessions.harmony import Harmonisation

DEFAULT_STYLE = "default"


class ChordActions:
    def __init__(self, state: ComposeState, transport: Transport) -> None:
        self._state, self._app, self._studio = state, state.app, state.studio
        self._transport = transport
        self._answers: Answers = {"count": str(USUAL_COUNT), "style": DEFAULT_STYLE}

    def harmonise(self) -> None:
        locks = counted(len(locked_chords(self._state.sketch)), "locked chord")
        kept = f"The notes and {locks} stay as they are. On the roll, J locks a chord."
        count = Field("count", "How many", self._answers["count"], hint=f"{kept} Enter starts.")
        styles = DEFAULT_STYLE, *self._app.session.harmony.styles()
        hint = "By default, the model's or, with none chosen, the style that suits the melody."

        def read(answers: Answers) -> tuple[int, str | None]:
            if not 1 <= (wanted := count.count(answers) or 0) <= MOST_SEQUENCES:
                raise DescantError(f"Ask for 1 to {MOST_SEQUENCES} sequences.")
            self._answers = answers
            return wanted, None if answers["style"] == DEFAULT_STYLE else answers["style"]

        def announce(made: "Harmonisation") -> None:
            found = counted(len(made.melodies), "sequence")
            self._app.notify(f"{found} in the style of {made.model}. [ and ] go through them.")

        fields = [count, Field("style", "Style", self._answers["style"], styles, hint)]
        self._app.ask(
            Form("Harmonise", fields, read),
            lambda asked: self._state.perform(
                "Harmonising", lambda: self._studio.chords.harmonise(*asked), announce
            ),
        )

    def type_line(self) -> None:
        state = settled(self._state)
        dialog = ChordLineDialog(state.melody, state.note, self._studio.chords.write)
        self._app.ask(dialog, lambda _: state.reload())

    def choose(self) -> None:
        self._app.push_screen(ChordPicker(settled(self._state), self._transport.hear_chord))

    def lock(self) -> None:
        state = settled(self._state)
        if not (chosen := chords_under(state.melody, state.chosen)):
            raise DescantError("There is no chord here to lock. h finds some, and H types them.")
        locks = set(locked_chords(state.sketch))
        self._studio.chords.lock_only(locks - chosen if chosen <= locks else locks | chosen)
        state.selection = range(0)
        state.reload()

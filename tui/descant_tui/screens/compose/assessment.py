"""Weighing a melody up: its odd notes, its descriptors and the user's rating."""

from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, Static

from descant_tui import narration
from descant_tui.dialogs import Dialog
from descant_tui.screens.compose.cursor_keeper import settled
from descant_tui.screens.compose.melody_pane import MelodyPane
from descant_tui.screens.compose.oddest import Oddest
from descant_tui.screens.compose.review_dialog import Review
from descant_tui.screens.compose.state import ComposeState
from descant_tui.screens.compose.transport import Transport

if TYPE_CHECKING:
    from descant_engine.compose.review import Remark
    from descant_engine.model.explanation import Suggestion
    from descant_sessions.studies.taste import Appraisal

RATINGS = range(1, 8)


class Grade(Dialog[tuple[int, str]]):
    """Answers with a rating and a comment."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(rating), f"rate({rating})", show=False) for rating in RATINGS),
        Binding("c", "app.focus_next", show=False),
    ]
    DEFAULT_CSS = "Grade > #box { width: 60; padding: 1 2; } Grade Input { margin-top: 1; }"

    def __init__(self, name: str) -> None:
        super().__init__(f"Rate {name}", "1-7 rate · c comment first · esc cancel")
        self._comment = Input(placeholder="No comment", compact=True)

    def body(self) -> ComposeResult:
        yield Static(
            "How well does it work in the style?\n\npoorly  1  2  3  4  5  6  7  very well"
        )
        yield self._comment

    def on_input_submitted(self) -> None:
        self.set_focus(None)

    def action_rate(self, rating: int) -> None:
        self.dismiss((rating, self._comment.value.strip()))


class Assessment:
    def __init__(self, state: ComposeState, roll: MelodyPane, transport: Transport) -> None:
        self._state, self._app, self._studio = state, state.app, state.studio
        self._roll, self._transport = roll, transport

    def oddest(self) -> None:
        sketch, select = self._studio.sketch, self._state.select

        def found(odd: "list[Suggestion]") -> None:
            self._roll.mark(highlighted=[each.note for each in odd])
            self._app.ask(Oddest(sketch.melody, odd, select, self._transport.hear_passage), select)

        self._app.run_task("Listening", lambda: self._studio.advice.explain(sketch), found)

    def rate(self) -> None:
        def save(rating: int, comment: str) -> str:
            name = self._studio.variants.keep()
            self._app.session.studies.rate(name, rating, comment)
            return f"Rated {name} {rating} of 7."

        announce = partial(self._app.notify, timeout=2)
        self._app.ask(
            Grade(self._state.sketch.melody.name),
            lambda given: self._state.perform("Rating", partial(save, *given), announce),
        )

    def describe(self) -> None:
        sketch, advice = settled(self._state).sketch, self._studio.advice

        def work() -> "tuple[list[Remark], Appraisal, str]":
            copying = narration.quoted(advice.opinion(sketch).quotation)
            return advice.review(sketch), advice.appraise(sketch), copying

        def point(notes: range) -> None:
            self._state.select(notes[0], notes if len(notes) > 1 else range(0))
            self._roll.focus()

        self._app.run_task(
            "Describing",
            work,
            lambda found: self._app.ask(Review(narration.title(sketch), *found), point),
        )

    def among_voices(self) -> None:
        from descant_engine.voices.duet import Duet
        from descant_tui.screens.voices import VoicesScreen, show_among_voices

        app, melody = self._app, self._state.melody

        async def show(duet: Duet) -> None:
            await app.action_show("voices")
            screen = app.get_screen_stack("voices")[0]
            assert isinstance(screen, VoicesScreen)
            screen.open(duet.score)
            app.notify(f"{duet.verdict} 1 goes back to Compose.", timeout=12)

        if melody.is_descant:
            app.run_task("Analysing", partial(Duet.of, melody), partial(app.call_later, show))
        else:
            self._state.perform(
                "Keeping", self._studio.variants.keep, partial(show_among_voices, app)
            )

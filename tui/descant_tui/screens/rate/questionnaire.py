"""All that a judge sees: a welcome, the instructions, the trials and the questionnaire."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from descant_engine.study.protocol import FAMILIARITIES, INSTRUCTIONS, QUESTIONNAIRE
from descant_sessions.studies import Sitting, Study
from descant_tui.dialogs import Answers, Field, Form, ask_where
from descant_tui.screens.rate.trial_pane import TrialPane

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

COMPOSER = "composer"
"""The one judge of a blind round."""
UNSAID = "rather not say"


class MessagePane(VerticalScroll):
    """Something to read. Enter goes on."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "go_on", "Go on")]

    then: Callable[[], object]

    def action_go_on(self) -> None:
        self.then()


class Questionnaire(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "Stop", tooltip="Stop for now; your answers are kept"),
        Binding("ctrl+q", "app.quit", "Quit"),
    ]
    DEFAULT_CSS = """
    Questionnaire {
        align: center middle;
        & > .pane { width: 76; max-width: 100%; height: 18; max-height: 100%; padding: 1 3; }
    }
    """

    class Left(Message):
        """The composer has stopped a blind round, or finished it."""

        def __init__(self, study: Study, finished: bool) -> None:
            super().__init__()
            self.study, self.finished = study, finished

    if TYPE_CHECKING:
        app = getters.app(DescantApp)

    _signed_in = False

    def compose(self) -> ComposeResult:
        self._page, self._trial = MessagePane(Static(), classes="pane"), TrialPane(classes="pane")
        yield self._page
        yield self._trial

    def open(self, study: Study, judge: str | None = None, group: str | None = None) -> None:
        self._study, self._group = study, group
        self._signed_in = True
        if study.kind == "round":
            self._sitting = self.app.session.studies.sit(study.name, judge or COMPOSER)
            self._go_on()
        elif judge:
            self._greet(self._sit(judge))
        else:
            self._welcome()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "stop" or self._signed_in

    def action_stop(self) -> None:
        if self._trial.display:
            self._trial.leave()
        if self._study.kind == "round":
            self.post_message(self.Left(self._study, finished=False))
        else:
            self._close("Your answers are saved. Give the same name next time to carry on.")

    def on_trial_pane_ended(self) -> None:
        if self._sitting.question:
            text = "That was the practice. If you have any questions, ask them now."
            self._say("Ready", text, "begin", self._go_on)
        else:
            self._go_on()

    def _say(self, title: str, text: str, action: str, then: Callable[[], object]) -> None:
        prompt = Content.assemble("Press ", ("enter", "bold $accent"), f" to {action}.")
        self._page.query_one(Static).update(Content(f"{text}\n\n") + prompt)
        self._page.border_title, self._page.then = title, then
        self._page.display, self._trial.display = True, False
        self._page.screen.set_focus(self._page)
        self.refresh_bindings()

    def _welcome(self, text: str = "") -> None:
        self._signed_in, count = False, len(self._study.tests)
        invitation = f"In this study you will hear {count} melodies, and rate each one."
        self._say(
            "Listening study", text or invitation, "sign in, or ctrl+q to quit", self._sign_in
        )

    def _sign_in(self) -> None:
        hint = "A name or a code. If you are coming back, give the same one as before."
        field = Field("judge", "Judge", hint=hint)
        self.app.ask(Form("Sign in", [field], lambda got: self._sit(got["judge"])), self._greet)

    def _sit(self, judge: str) -> Sitting:
        return self.app.session.studies.sit(self._study.name, judge, self._group)

    def _greet(self, sitting: Sitting) -> None:
        self._sitting, self._signed_in = sitting, True
        if sitting.question is None:
            self._go_on()
        elif sitting.begun:
            kind = "practice melody" if sitting.practising else "melody"
            text = "Welcome back, {}. You are at {} {} of {}."
            self._say(
                "Ready", text.format(sitting.judge, kind, *sitting.place), "go on", self._go_on
            )
        else:
            action = "start with some practice" if sitting.practising else "begin"
            self._say("Instructions", INSTRUCTIONS, action, self._go_on)

    def _go_on(self) -> None:
        if self._sitting.question:
            self._page.display, self._trial.display = False, True
            with self.app.plain_errors():
                self._trial.begin(self._sitting)
        elif not self._sitting.finished:
            text = "That was the last melody. A few questions about you remain."
            self._say("Nearly done", text, "answer them", self._survey)
        elif self._study.kind == "round":
            self.post_message(self.Left(self._study, finished=True))
        else:
            self._close(f"Thank you, {self._sitting.judge}. You have finished.")

    def _survey(self) -> None:
        def record(answers: Answers) -> bool:
            said = {question: text for question, text in answers.items() if text != UNSAID}
            self._sitting.answer_questionnaire(said)
            return True

        choices = {"familiarity": (UNSAID, *FAMILIARITIES)}
        fields = [
            Field(name, label, choices=choices.get(name, ()), hint="Any of these may be left out.")
            for name, label in QUESTIONNAIRE.items()
        ]
        self.app.ask(Form("About you", fields, record), lambda _: self._go_on())

    def _close(self, text: str) -> None:
        if self._study.kind == "copy" and self._sitting.finished:
            self._say("Done", text, "save your ratings in a file to send back", self._hand_in)
        else:
            self._welcome(text)

    def _hand_in(self) -> None:
        def save(path: Path, force: bool) -> None:
            self.app.session.studies.hand_in(self._study.name, path, force)
            self._welcome(f"Saved. Send {path} to whoever made the study.")

        ask_where(self.app, "Save your ratings", f"ratings-{self._sitting.judge}.json", save)

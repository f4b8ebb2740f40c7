"""One melody, and the questions about it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, Static

from descant_engine.study.protocol import COMMENT, RECOGNISED
from descant_engine.study.ratings import POINTS
from descant_sessions.studies import Sitting

BAR = 36
RATE, KNOW = Binding.Group("Rate"), Binding.Group("Answer")


class Comment(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "Next", tooltip="Go on to the next melody")
    ]


class TrialPane(Vertical, can_focus=True):
    HELP = """
    **Rating.** Listen to the whole melody, then answer. Judge the composition and not the
    performance. Each answer is saved as you give it, so you can stop at any time.
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(str(point), f"rate({point})", "Rate", key_display="1-7", group=RATE)
            for point in POINTS
        ),
        Binding("y", "recognise(True)", "Yes", group=KNOW),
        Binding("n", "recognise(False)", "No", group=KNOW),
        Binding("space,ctrl+r", "play", "Replay", tooltip="Hear the melody again"),
        Binding("backspace,up", "take_back", "Change", tooltip="Change your last answer"),
    ]
    DEFAULT_CSS = """
    TrialPane {
        & > Static { margin-bottom: 1; }
        & > #answers { color: $foreground 65%; }
        & > Input { background: $primary 20%; }
    }
    """

    class Ended(Message):
        """The practice is over, or the test is."""

    sitting: Sitting

    def compose(self) -> ComposeResult:
        yield Static(id="hearing")
        yield Static(id="answers")
        yield Static(id="question")
        yield Comment(
            placeholder="A few words, or just press enter. ↑ changes your last answer.",
            compact=True,
        )

    def on_mount(self) -> None:
        self._drawn: object = None
        self._clock = self.set_interval(0.05, self._follow, pause=True)

    def begin(self, sitting: Sitting) -> None:
        self.sitting = sitting
        number, total = sitting.place
        self.border_title = f"{'Practice' if sitting.practising else 'Melody'} {number} of {total}"
        self.query_one(Input).clear()
        self._clock.resume()
        self.action_play()

    def leave(self) -> None:
        """Stop, keeping a comment that was typed but not yet entered."""
        self._clock.pause()
        self.sitting.stop()
        if self.sitting.question == COMMENT and (comment := self._comment):
            self.sitting.answer(comment)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        question = self.sitting.question
        return {
            "rate": question in self.sitting.protocol.scales,
            "recognise": question == RECOGNISED,
            "next": question == COMMENT,
            "play": question is not None,
            "take_back": bool(self.sitting.answers),
        }.get(action, True)

    def action_play(self) -> None:
        self.sitting.play()
        self._ask()

    def action_rate(self, rating: int) -> None:
        self.sitting.answer(rating)
        self._ask()

    def action_recognise(self, known: bool) -> None:
        self.action_rate(known)

    def action_take_back(self) -> None:
        self.sitting.take_back()
        self._ask()

    async def on_input_submitted(self) -> None:
        # As an action, a failure to save is shown as a notice and the comment stays in its box.
        await self.run_action("next")

    def action_next(self) -> None:
        practising = self.sitting.practising
        self.sitting.answer(self._comment)
        if self.sitting.question and practising == self.sitting.practising:
            self.begin(self.sitting)
        else:
            self._clock.pause()
            self.post_message(self.Ended())

    @property
    def _comment(self) -> str:
        return self.query_one(Input).value.strip()

    def _follow(self) -> None:
        played, heard = self.sitting.played, self.sitting.heard
        filled = BAR * heard if played is None else round(BAR * played)
        if self._drawn != (state := (filled, played is None, heard)):
            self._drawn = state
            status = "♪ playing" if played is not None else "✓ heard" if heard else "stopped"
            bar = ("━" * filled, "$accent"), ("─" * (BAR - filled), "$foreground 30%")
            self.query_one("#hearing", Static).update(Content.assemble(*bar, f"  {status}"))
            self.query_one("#question", Static).update(self._question())

    def _ask(self) -> None:
        sitting, comment = self.sitting, self.query_one(Input)
        given = [
            f"✓ {name.capitalize()}: {('no', 'yes')[bool(value)] if name == RECOGNISED else value}"
            for name, value in sitting.answers.items()
        ]
        self.query_one("#answers", Static).update(Content("   ".join(given)))
        comment.display = sitting.question == COMMENT
        if self.screen.is_current:
            self.screen.set_focus(comment if comment.display else self)
        self._drawn = None
        self._follow()
        self.refresh_bindings()

    def _question(self) -> Content:
        sitting = self.sitting
        if (question := sitting.question) is None:
            return Content()
        asked = Content.styled(sitting.protocol.wording(question), "bold")
        if not sitting.heard:
            return asked + "\n\nListen to the whole melody before you answer."
        if question == COMMENT:
            return asked
        if question == RECOGNISED:
            return Content.assemble(
                asked, "\n\n", _key("y"), " yes, I could name it   ", _key("n"), " no"
            )
        keys = Content("   ").join(_key(str(point)) for point in POINTS)
        return Content.assemble(asked, "\n\n", keys, "\n", f"low{'medium':^33}high")


def _key(name: str) -> Content:
    return Content.styled(f" {name} ", "bold on $primary 30%")

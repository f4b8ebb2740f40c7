"""The keys that weigh a melody up."""

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, Static

from descant_engine.errors import DescantError
from descant_tui import narration
from descant_tui.dialogs import Choose, Dialog, Report
from descant_tui.screens.compose.drawing import lines
from descant_tui.screens.compose.listening import Listening
from descant_tui.screens.compose.oddest import Oddest
from descant_tui.screens.compose.style_pane import MEANING, descriptors

if TYPE_CHECKING:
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


class Judging(Listening):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("w", "oddest", "Show the three oddest notes, and why", show=False),
        Binding("asterisk", "star", "Star this melody, or take its star away", show=False),
        Binding("g", "grade", "Grade", tooltip="Rate this melody, with a comment if you like"),
        Binding("B", "blind_round", "Rate some variants blind", show=False),
        Binding("d", "describe", "Describe", tooltip="Its descriptors, and the points it loses"),
        Binding("V", "among_voices", "Does it still lead among the other voices?", show=False),
    ]

    def action_oddest(self) -> None:
        sketch = self.studio.sketch

        def found(odd: "list[Suggestion]") -> None:
            self.roll.mark(highlighted=[each.note for each in odd])
            self.app.ask(Oddest(sketch.melody, odd, self.roll.go, self.hear_passage), self.roll.go)

        self.app.run_task("Listening", lambda: self.studio.advice.explain(sketch), found)

    def action_star(self) -> None:
        self.perform("Starring", self.studio.variants.star)

    def action_grade(self) -> None:
        self.app.ask(Grade(self.sketch.melody.name), lambda given: self._rate(*given))

    def _rate(self, rating: int, comment: str) -> None:
        def rate() -> str:
            name = self.studio.variants.keep()
            self.session.studies.rate(name, rating, comment)
            return f"Rated {name} {rating} of 7."

        self.perform("Rating", rate, lambda news: self.app.notify(news, timeout=2))

    def action_rank(self) -> None:
        """Go round from the tree, through each ranking that can be had."""
        order, sketch = self.family.order, self.sketch

        def following() -> str | None:
            rated = order == "paper" and self.studio.advice.appraise(sketch).predictor
            return "ratings" if rated else None if order else "paper"

        def arrange(order: str | None) -> None:
            self.family.order = order
            self.list_variants()

        self.app.run_task("Ranking", following, arrange)

    def action_blind_round(self) -> None:
        from descant_tui.screens.rate import start_rating

        everything = self.family.variants
        groups = {
            "ticked": [each.name for each in everything if each.id in self.family.ticked],
            "starred": [each.name for each in everything if each.starred],
            "all": [each.name for each in everything],
        }
        offered = {name: f"{len(group)} melodies" for name, group in groups.items() if group[1:]}
        if not offered:
            raise DescantError("A blind round needs two melodies. Press v to make variants.")

        def start(group: str) -> None:
            corpus = self.studio.advice.corpus
            self.app.run_task(
                "Shuffling",
                lambda: self.session.studies.blind_round(groups[group], corpus(self.sketch)),
                lambda study: start_rating(self.app, study),
            )

        self.app.ask(Choose("A blind round: x ticks variants in their list", offered), start)

    def action_describe(self) -> None:
        sketch = self.sketch

        def report(appraisal: "Appraisal") -> None:
            copied = [narration.quoted(self.opinion.quotation)] if self.opinion else []
            text = lines([descriptors(appraisal), *copied, "", MEANING])
            self.app.push_screen(Report(narration.title(sketch), text))

        self.app.run_task("Describing", lambda: self.studio.advice.appraise(sketch), report)

    def action_among_voices(self) -> None:
        from descant_tui.screens.voices import show_among_voices

        self.perform(
            "Keeping", self.studio.variants.keep, lambda name: show_among_voices(self.app, name)
        )

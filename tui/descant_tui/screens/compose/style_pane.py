"""The melody's descriptors beside the corpus's."""

from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content
from textual.widget import Widget

from descant_sessions.studio.advice import Opinion
from descant_tui.latest_task import LatestTask
from descant_tui.screens.compose.drawing import hints, lines
from descant_tui.screens.compose.state import ComposeState

if TYPE_CHECKING:
    from descant_sessions.studies.taste import Appraisal

MEANING = (
    "Pitch centre and range are distances from the corpus's means, in semitones. Points lost are"
    " on the paper's seven-point scale, by the weights that it fitted to its judges."
)


def descriptors(appraisal: "Appraisal") -> Content:
    rows = [Content.styled(f"{'':<20}{'this':>6}{'corpus':>8}{'lost':>6}", "$foreground 65%")]
    for name, value, usual, lost in appraisal.descriptors:
        cost = f"{lost:6.2f}" if lost >= 0.005 else ""
        label = name.replace("_", " ").capitalize()
        rows.append(Content.assemble(f"{label:<20}{value:6.2f}{usual:8.2f}", (cost, "$warning")))
    total = f"{'Points lost':<26}{appraisal.corpus_points_lost:8.2f}{appraisal.points_lost:6.2f}"
    rows += [Content.styled(total, "bold"), Content(f"Heard in {appraisal.found_key}.")]
    if appraisal.predictor and appraisal.predicted is not None:
        error = appraisal.predictor.error
        rows.append(Content(f"Your likely rating: {appraisal.predicted:.1f} ± {error:.1f}"))
    return lines(rows)


class StylePane(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "StylePane { text-wrap: nowrap; padding: 0 1; }"

    def __init__(self, state: ComposeState) -> None:
        super().__init__(classes="pane")
        self._state, self._appraisals = state, LatestTask(state.app)
        self._opinion: Opinion | None = None
        state.observe(self._sync)
        self._text = Content("")
        self.border_title = "Style"
        self.border_subtitle = hints("g grade", "B blind round", "V voices")

    def on_show(self) -> None:
        self._sync()

    def _sync(self) -> None:
        state = self._state
        if state.opinion and state.opinion is not self._opinion and self.display:
            self._opinion = state.opinion
            work = partial(state.studio.advice.appraise, state.sketch)
            self._appraisals.request("Describing", work, self._show)

    def _show(self, appraisal: "Appraisal") -> None:
        if (text := descriptors(appraisal)) != self._text:
            self._text = text
            self.refresh()

    def render(self) -> Content:
        return self._text

"""The sampler at work: its latest step in plain words, and how it has fared."""

from textwrap import wrap

from textual.content import Content
from textual.widget import Widget

from descant_engine.compose.step import Step
from descant_sessions.studio.chain_runner import ChainState
from descant_tui import narration
from descant_tui.screens.compose.drawing import lines, spark

COLOURS = {"accepted": "$success", "rejected": "$error", "unchanged": "$foreground 70%"}
LABEL = 12
ROOM_FOR_GAUGE = 8
FAINT = "$foreground 65%"


class ChainPane(Widget, can_focus=True):
    HELP = """
    **The sampler.** Each step proposes new pitches and weighs them.

    - **p** is how much likelier the whole melody becomes, to the model.
    - **q** corrects for the proposal: how readily the old pitch would be offered, over the new.
    - **w** is what the rest makes of it: closeness, steering, the limit on copying, and
      for System E the form, the chords and the range.

    Their product is the *chance*. A number is drawn from 0 to 1, and the change is accepted if it
    is below the chance. So a worse melody is sometimes taken, and in the long run every melody
    turns up just as often as it should. A proposal of what is already there counts as
    neither accepted nor rejected. *By note* is the share accepted at each note, first to last.
    """
    ALLOW_SELECT = False
    DEFAULT_CSS = "ChainPane { text-wrap: nowrap; text-overflow: ellipsis; padding: 0 0 0 1; }"

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._moment: ChainState | None = None
        self._idle: tuple[str, ...] = ()

    def show(self, moment: ChainState) -> None:
        if moment is self._moment:
            return
        self._moment = moment
        sampler = narration.SAMPLERS[str(moment.settings.sampler)]
        passed = f" · after {moment.passed_over} unchanged" * (moment.passed_over > 0)
        self.border_title = Content(
            f"Iteration {moment.iteration:,} of {moment.goal:,} · {sampler}{passed}"
        )
        self.refresh()

    def rest(self, *paragraphs: str) -> None:
        """Show some text in place of a chain."""
        if self._moment is None and self._idle == paragraphs:
            return
        self._moment, self._idle = None, paragraphs
        self.border_title = "Sampler"
        self.refresh()

    def render(self) -> Content:
        width, height = self.size
        if not self._moment:
            return lines([line for text in self._idle for line in wrap(text, width or 1) or [""]])
        moment, told = self._moment, narration.tell(self._moment)
        # The traces keep their place however many lines the step takes, so that nothing jumps.
        plots = 1 if height < 13 else min(4, (height - 9) // 2)
        traces = self._traces(moment, plots)
        rows = self._told(told, moment.step)
        if height >= ROOM_FOR_GAUGE and moment.step and len(told) > 3:
            rows.insert(len(rows) - 1, self._gauge(moment.step))
        traces = traces[: max(0, height - len(rows))]
        return lines([*rows, *[""] * (height - len(rows) - len(traces)), *traces])

    def _told(self, told: list[narration.StepLine], step: Step | None) -> list[Content]:
        rows = []
        for line in told:
            verdict = f"bold {COLOURS[step.outcome]}" if step and line is told[-1] else ""
            texts = wrap(line.text, max(8, self.size.width - LABEL))
            for number, text in enumerate([line.brief] if texts[1:] and line.brief else texts):
                label = "" if number else line.label
                rows.append(Content.assemble((f"{label:<{LABEL - 1}} ", verdict or FAINT), text))
        return rows

    def _gauge(self, step: Step) -> Content:
        """The line from 0 to 1: solid where a draw is accepted, with the draw itself on it."""
        width = max(4, min(60, self.size.width - LABEL - 4))
        line = ("━" * round(step.chance * width)).ljust(width, "┄")
        at = min(int(step.draw * width), width - 1)
        drawn = Content(f"{line[:at]}●{line[at + 1 :]}").stylize(FAINT)
        drawn = drawn.stylize("$success", 0, round(step.chance * width))
        return Content(" " * LABEL + "0 ") + drawn.stylize("bold $accent", at, at + 1) + " 1"

    def _traces(self, moment: ChainState, height: int) -> list[Content]:
        half = max(LABEL + 6, self.size.width // 2)
        bits = f"Bits {moment.prediction.bits_per_note:.2f}"
        left = _plot(f"Accepted {moment.acceptance:.0%}", 14, moment.acceptance_trace, half, height)
        right = _plot(bits, 10, moment.bits_trace, self.size.width - half, height, None)
        return [
            *(a + b for a, b in zip(left, right, strict=True)),
            *_plot(" by note", 14, moment.acceptances.tolist(), self.size.width, height),
        ]


def _plot(
    label: str,
    margin: int,
    values: list[float],
    width: int,
    height: int,
    span: tuple[float, float] | None = (0, 1),
) -> list[Content]:
    rows = spark(values, max(1, width - margin - 1), height, span)
    labels = [""] * (height - 1) + [label]
    return [
        Content.assemble(text.ljust(margin), (row, "$secondary"), " ")
        for text, row in zip(labels, rows, strict=True)
    ]

"""The findings beside, or before, a page of tables for each topic."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rich.console import Group, RenderableType
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content

from descant_tui.dialogs import Choose, FilePicker, ask_where
from descant_tui.screens.base import DescantScreen
from descant_tui.screens.results.report_pane import ReportPane

if TYPE_CHECKING:
    from descant_engine.study.analysis import Analysis
    from descant_tui.app import DescantApp

SUMMARY = "Summary"
NOTHING = (
    "Nothing has been rated yet.\n\nBuild a study and rate it on the Rate screen (4),"
    " or press o to analyse a CSV file of ratings from elsewhere."
)
MOST_ROWS = 500
TOPIC = Binding.Group("Topic")


@dataclass(frozen=True)
class Request:
    source: str | Path
    """A study's name, or a CSV file."""
    descriptors: Path | None = None
    scale: str | None = None
    wilcoxon: str = "signed-rank"


class ResultsScreen(DescantScreen):
    HELP = """
    **Results.** The summary says first whether the judges agree, and then only what would hold
    for new judges and new melodies. Effects has those tests. The other topics have the tables of
    Pearce and Wiggins (2007), which describe the melodies that were rated.

    A CSV file needs the columns judge, stimulus and rating, and may have system and base.
    """
    AUTO_FOCUS = "#page"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)", "Previous topic", group=TOPIC, priority=True),
        Binding("right", "turn(1)", "Next topic", group=TOPIC, priority=True),
        Binding("s", "study", "Study", tooltip="Choose a study"),
        Binding("o", "open", "Open", tooltip="Analyse a CSV file of ratings"),
        Binding("h", "report", "Report", tooltip="Write an HTML report with figures"),
        Binding("e", "export", "Export", tooltip="Write a CSV file with a row for each rating"),
        Binding("d", "descriptors", "Descriptors", tooltip="Add a CSV file of descriptors"),
        Binding("c", "scale", "Scale", tooltip="Choose the scale"),
        Binding("w", "wilcoxon", "Test", tooltip="Switch between signed-rank and rank-sum tests"),
    ]
    DEFAULT_CSS = """
    ResultsScreen {
        & #summary { display: none; width: 2fr; }
        & #page { width: 3fr; }
        &.-wide #summary { display: block; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self._request = Request("")
        self._analysis: Analysis | None = None
        self._pages: dict[str, RenderableType] = {SUMMARY: ""}
        self._topic = SUMMARY
        self._last_rated: tuple[str, float] | None = None

    def body(self) -> ComposeResult:
        yield Horizontal(ReportPane("summary"), ReportPane("page"))

    def reload(self) -> None:
        """A choice of study or file stands until something else is rated."""
        source, seen = self._request.source, self._last_rated
        self._last_rated = last = self.session.studies.last_rated()
        stands = last == seen or not last or last[0] == source
        if stands and (isinstance(source, Path) or source in self._rated()):
            self.analyse(self._request)
        elif last:
            self.analyse(Request(last[0]))
        else:
            self._request, self._analysis, self._pages = Request(""), None, {SUMMARY: NOTHING}
            self._draw()

    def analyse(self, request: Request) -> None:
        def work() -> tuple["Analysis", dict[str, RenderableType]]:
            analysis = self.session.studies.analyse(**vars(request))
            return analysis, _pages(analysis)

        def show(made: tuple["Analysis", dict[str, RenderableType]]) -> None:
            if request.source != self._request.source:
                self._topic = SUMMARY
            self._request, (self._analysis, self._pages) = request, made
            self._draw()

        self.app.run_task("Analysing", work, show, group="analysis")

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("turn", "report", "wilcoxon", "export", "scale", "descriptors"):
            from_file = isinstance(self._request.source, Path)
            fits = {"descriptors": from_file, "export": not from_file, "scale": not from_file}
            return self._analysis is not None and fits.get(action, True)
        return True

    def action_turn(self, step: int) -> None:
        topics = self._topics()
        self._topic = topics[(topics.index(self._topic) + step) % len(topics)]
        self._draw()

    def action_study(self) -> None:
        choice = Choose("Studies with ratings", self._rated(), str(self._request.source))
        self.app.ask(choice, lambda name: self.analyse(Request(name)))

    def action_open(self) -> None:
        self.app.ask(FilePicker("Ratings", [".csv"]), lambda path: self.analyse(Request(path)))

    def action_descriptors(self) -> None:
        picker = FilePicker("Descriptors", [".csv"])
        self.app.ask(picker, lambda path: self.analyse(replace(self._request, descriptors=path)))

    def action_scale(self) -> None:
        scales = self.session.studies.get(str(self._request.source)).protocol.scales
        choice = Choose("Scale", scales, self._request.scale)
        self.app.ask(choice, lambda scale: self.analyse(replace(self._request, scale=scale)))

    def action_wilcoxon(self) -> None:
        other = "rank-sum" if self._request.wilcoxon == "signed-rank" else "signed-rank"
        self.app.notify(f"Pairs are now compared by the {other} test.")
        self.analyse(replace(self._request, wilcoxon=other))

    def action_report(self) -> None:
        assert self._analysis
        self._save(
            "Write a report", ".html", partial(self.session.studies.write_report, self._analysis)
        )

    def action_export(self) -> None:
        name = str(self._request.source)
        self._save("Export the ratings", ".csv", partial(self.session.studies.export_ratings, name))

    def _save(self, title: str, suffix: str, write: Callable[[Path, bool], None]) -> None:
        def save(path: Path, force: bool) -> None:
            work = partial(write, path, force)
            self.app.run_task("Writing", work, lambda _: self.app.notify(f"Wrote {path}."))

        ask_where(self.app, title, Path(self._request.source).stem + suffix, save)

    def _rated(self) -> dict[str, str]:
        return {
            entry.name: f"{entry.melodies} melodies" + ", synthetic" * (entry.kind == "synthetic")
            for entry in self.session.studies.entries()
            if entry.rated and entry.kind != "copy"
        }

    def _topics(self) -> list[str]:
        """A wide screen has the summary in view already."""
        topics = list(self._pages)
        return topics[1:] if self.has_class("-wide") else topics

    def _draw(self) -> None:
        summary, page = self.query(ReportPane)
        topics = self._topics()
        if topics and self._topic not in topics:
            self._topic = topics[0]
        title = ""
        if analysis := self._analysis:
            title = analysis.title + " · synthetic ratings" * analysis.ratings.synthetic
        summary.border_title = SUMMARY
        summary.show(self._pages[SUMMARY])
        page.border_title = Content(" ").join(
            Content.styled(f"[{topic}]", "bold")
            if topic == self._topic
            else Content.styled(topic, "not bold $foreground 65%")
            for topic in topics
        )
        page.border_subtitle = Content(title)
        page.show(self._pages[self._topic] if topics else "")
        self.refresh_bindings()


def show_results(app: "DescantApp", study: str) -> None:
    async def go() -> None:
        await app.action_show("results")
        screen = app.screen_stack[0]
        assert isinstance(screen, ResultsScreen)
        screen.analyse(Request(study))

    app.call_later(go)


def _pages(analysis: "Analysis") -> dict[str, RenderableType]:
    # Imported in the worker's thread, since the statistics take a moment to load.
    from descant_tui.analysis_view import by_topic, lead, notes

    return {SUMMARY: Group(lead(analysis), *notes(analysis)), **by_topic(analysis, MOST_ROWS)}

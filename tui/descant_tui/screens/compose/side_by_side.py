"""Two models sampling from one base."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen

from descant_engine.music import editing
from descant_engine.sound import Playback
from descant_engine.wording import counted
from descant_sessions import Session
from descant_sessions.studio.chain_runner import ChainState
from descant_sessions.studio.comparison import Comparison
from descant_tui.dialogs import Choose
from descant_tui.latest_task import LatestTask
from descant_tui.screens.compose.chain_pane import ChainPane
from descant_tui.screens.compose.drawing import ghosts, surprise_lane
from descant_tui.screens.compose.pace import Pace
from descant_tui.screens.compose.state import FRAME_SECONDS
from descant_tui.widgets.frame import KeysLine
from descant_tui.widgets.piano_roll import PianoRoll

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

SIDE = Binding.Group("Side")


def describe_models(session: Session) -> dict[str, str]:
    descriptions = {}
    for entry in session.models.entries():
        how = "networks" if entry.system.learned else counted(len(entry.system.links), "viewpoint")
        descriptions[entry.name] = f"{entry.corpus}: {how}"
    return descriptions


class Side(Vertical):
    DEFAULT_CSS = "Side > ChainPane { height: 40%; min-height: 10; max-height: 20; }"

    def __init__(self) -> None:
        super().__init__()
        self.roll, self.chain = PianoRoll(classes="pane"), ChainPane()
        self.chain.can_focus = False
        self.moment: ChainState | None = None

    def compose(self) -> ComposeResult:
        yield self.roll
        yield self.chain

    def show(self, moment: ChainState, comparison: Comparison, stepping: bool) -> None:
        self.roll.show(moment.melody, keep_view=self.moment is not None)
        self.moment, step = moment, moment.step if stepping else None
        self.roll.mark(locked=moment.settings.locks)
        self.roll.cursor = step.note if step else None
        self.roll.ghosts = ghosts(step) or editing.differences(moment.melody, comparison.base)
        self.roll.lane = surprise_lane(moment.prediction)
        self.roll.border_title = Content(f"Model {moment.model} on {comparison.base.name}")
        self.chain.show(moment)


class SideBySide(ModalScreen[None]):
    HELP = """
    **Side by side.** Two models start from the current melody, with its locks and settings. They
    share a seed, so under the same sampler they try the same notes and draw the same numbers: all
    that differs is what each has learned. Faint marks are the base's notes, or a proposal's.
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "step(1)", "Step", tooltip="Take one step on both sides"),
        Binding("b", "step(-1)", "Back", tooltip="Take a step back"),
        Binding("r", "run", "Run", tooltip="Run both sides, or pause"),
        Binding("f", "faster", "Faster", tooltip="Run faster, and after the fastest slowly again"),
        Binding("space", "play", "Play", tooltip="Play the chosen side, or stop"),
        Binding("escape,c", "close", "Close"),
        Binding("left", "side(0)", "Side", tooltip="Choose the left side", group=SIDE),
        Binding("right", "side(1)", "Side", tooltip="Choose the right side", group=SIDE),
        Binding("m", "model", "Model", tooltip="Change the chosen side's model"),
        Binding("enter", "adopt", "Take", tooltip="Go on composing from the chosen side"),
        Binding("question_mark,f1", "app.help", "Help"),
        Binding("ctrl+c", "app.quit", show=False),
    ]
    DEFAULT_CSS = "SideBySide { background: $background; }"
    AUTO_FOCUS = "PianoRoll"

    if TYPE_CHECKING:
        app = getters.app(DescantApp)

    def __init__(self) -> None:
        super().__init__()
        self._models, self._sides = ["A", "D"], [Side(), Side()]
        self._comparison: Comparison | None = None
        self._pace = Pace()
        self._sampling = LatestTask(self.app, self._draw)
        self._pending, self._stepping, self._playing = 0, True, self._sides[0]

    @property
    def _chosen(self) -> int:
        return int(self._sides[1].roll.has_focus)

    def compose(self) -> ComposeResult:
        yield Horizontal(*self._sides)
        yield KeysLine(bare=True)

    def on_mount(self) -> None:
        self.set_interval(FRAME_SECONDS, self._draw)
        self._load()

    def on_unmount(self) -> None:
        if self._comparison:
            self._comparison.pause()

    def action_step(self, count: int) -> None:
        if comparison := self._comparison:
            comparison.pause()
            self._pending, self._stepping = self._pending + count, True
            if self._pending and not self._sampling.busy:
                steps, self._pending = self._pending, 0
                self._sample(lambda: comparison.step(steps))

    def action_run(self) -> None:
        if (comparison := self._comparison) and self._sampling.busy:
            comparison.pause()
        elif comparison:
            self._stepping = False
            self._sample(lambda: comparison.run(self._pace.seconds))

    def action_faster(self) -> None:
        self._pace.quicken()
        self.notify(f"Running at {self._pace}.", timeout=1.5)
        if (comparison := self._comparison) and self._sampling.busy and not self._stepping:
            comparison.pause()
            self._sample(lambda: comparison.run(self._pace.seconds))

    def action_play(self) -> None:
        if self.app.session.sound.position is None:
            self._play(self._sides[self._chosen])
        else:
            self.app.session.sound.stop()

    def action_side(self, side: int) -> None:
        self.set_focus(self._sides[side].roll)
        if (playback := self.app.session.sound.playback) and playback.playing:
            self._play(self._sides[side], playback)

    def action_model(self) -> None:
        side = self._chosen

        def use(model: str) -> None:
            self._models[side] = model
            self._load()

        self.app.run_task(
            "Listing the models",
            partial(describe_models, self.app.session),
            lambda models: self.app.ask(Choose("Model", models, self._models[side]), use),
        )

    def action_adopt(self) -> None:
        if self._comparison:
            self._comparison.adopt(self._chosen)
            self.action_close()

    def action_close(self) -> None:
        self.app.session.sound.stop()
        self.dismiss()

    def _load(self) -> None:
        def loaded(comparison: Comparison) -> None:
            self._comparison = comparison
            self._draw()

        self.on_unmount()
        self._comparison = None
        for side, model in zip(self._sides, self._models, strict=True):
            side.chain.rest(f"Loading model {model}…")
        studio, models = self.app.session.studio, self._models.copy()
        self.app.run_task(
            "Loading the models",
            lambda: studio.compare(models),
            loaded,
            failed=lambda: self.is_current and self.dismiss(),
            group="side by side",
        )

    def _sample(self, work: Callable[[], None]) -> None:
        def done(_: None) -> None:
            self._draw()
            if self._pending:
                self.action_step(0)

        self._sampling.request("Sampling", work, done)

    def _play(self, side: Side, joining: Playback | None = None) -> None:
        self._playing, sound = side, self.app.session.sound
        if side.moment and joining:
            whole = sound.performance(side.moment.melody)
            sound.play(whole.in_same_pass(joining.performance, joining.elapsed), joining.position)
        elif side.moment:
            sound.play(side.moment.melody)

    def _draw(self) -> None:
        if not (self._comparison and self.is_attached):
            return
        for side, moment in zip(self._sides, self._comparison.moments, strict=True):
            if moment is not side.moment:
                side.show(moment, self._comparison, self._stepping)
            side.roll.playhead = self.app.session.sound.position if side is self._playing else None

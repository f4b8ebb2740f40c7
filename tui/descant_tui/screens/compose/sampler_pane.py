"""The current melody's chain, and the controls that step, run and set up the sampler."""

from functools import partial
from typing import TYPE_CHECKING

from textual.message import Message

from descant_sessions.studio.chain_runner import ChainState
from descant_sessions.studio.setting_text import written
from descant_tui import narration
from descant_tui.dialogs import Choose, Report
from descant_tui.screens.compose.chain_pane import ChainPane
from descant_tui.screens.compose.drawing import hints, lines
from descant_tui.screens.compose.forms import settings_form
from descant_tui.screens.compose.pace import Pace
from descant_tui.screens.compose.side_by_side import SideBySide, describe_models
from descant_tui.screens.compose.state import ComposeState
from descant_tui.screens.compose.trace_plot import trace_plot

if TYPE_CHECKING:
    from descant_sessions.compositions import Composition

CHAINS = 4
LESSON = "Press s for one step of Metropolis, and b to take it back. r runs it slowly."
PAPER = {"model": "D", "sampler": "metropolis", "vary": ""}


class SamplerPane(ChainPane):
    class Finished(Message):
        """A run has ended."""

    def __init__(self, state: ComposeState) -> None:
        super().__init__()
        self._state, self._studio = state, state.studio
        self.teaching = False
        self._pending = 0
        """Steps asked for while another was being taken; negative for steps back."""
        self._stepping = False
        self._count, self._pace = 5, Pace()
        self._before_teaching: dict[str, str] = {}
        state.observe(self._sync)

    def on_mount(self) -> None:
        self.teach(self.teaching)

    def teach(self, teaching: bool) -> None:
        self.teaching = teaching
        self.screen.set_class(teaching, "-teaching")
        more = (f"f speed {self._pace}", "t stop teaching") if teaching else ("t teach",)
        self.border_subtitle = hints("s step", "b back", "r run", *more, "c compare")

    def toggle_teaching(self) -> None:
        now = written(self._studio.sketch)
        if self.teaching:
            # What the teacher chose during the lesson stays.
            kept = {name for name in PAPER if now[name] != PAPER[name]}
            self._studio.set(
                {n: text for n, text in self._before_teaching.items() if n not in kept}
            )
        else:
            self._before_teaching = {name: now[name] for name in PAPER}
            self._studio.set(PAPER)
        self.teach(not self.teaching)
        self.screen.query_one("MelodyPane").focus()
        self._state.reload()

    def step(self, count: int) -> None:
        self._pending += count
        if self._stepping or not self._pending:
            return
        state, sampler = self._state, self._studio.sampler
        # A class sees each real proposal, so a lesson's steps are taken one by one.
        steps = max(-1, min(self._pending, 1)) if self.teaching else self._pending
        self._stepping, self._pending, only = True, self._pending - steps, state.selection
        passed = state.chain.passed_over if self.teaching and state.chain else 0
        sampler.pause()

        def stepped(chain: ChainState | None = None) -> None:
            self._stepping, state.chain = False, chain
            state.reload()
            if chain and chain.step:
                state.select(chain.step.note, state.selection)
            self._pending *= bool(chain)
            self.step(0)

        state.app.run_task(
            "Sampling",
            lambda: (
                sampler.step(steps, only, self.teaching)
                if steps > 0
                else sampler.back(passed - steps)
            ),
            stepped,
            failed=stepped,
        )

    def run(self) -> None:
        sampler = self._studio.sampler
        if sampler.running:
            sampler.pause()
        else:
            run = partial(sampler.run, self._state.selection, self._pace.seconds * self.teaching)
            self._state.perform("Sampling", run, lambda _: self.post_message(self.Finished()))

    def faster(self) -> None:
        if not self.teaching:
            return
        self._pace.quicken()
        self.teach(True)
        if self._studio.sampler.running:
            self._studio.sampler.pause()
            self.run()

    def make_variants(self) -> None:
        state, only = self._state, self._state.selection

        def make(count: int) -> None:
            self._count = count
            state.reload()
            tell = partial(state.app.call_later, arrived)
            state.perform("Composing", lambda: self._studio.variants.make(count, only, tell))

        def arrived(variants: "list[Composition]") -> None:
            before = state.sketch.number
            with state.app.plain_errors():
                state.reload(variants=True)
            # Someone who went on editing meanwhile still has the arrow keys for that.
            if (
                state.sketch.number != before
                and state.sketch.melody.name == variants[0].melody.name
            ):
                self.teach(False)
                self.screen.query_one("VariantsPane").focus()

        notes = f"notes {only.start + 1}-{only.stop} of " if only else ""
        title = f"Variants of {notes}{state.sketch.melody.name}"
        state.app.ask(settings_form(title, self._studio, self._count), make)

    def configure(self) -> None:
        self._state.app.ask(settings_form("Settings", self._studio), lambda _: self._state.reload())

    def choose_model(self) -> None:
        app, opinion = self._state.app, self._state.opinion

        def choose(models: dict[str, str]) -> None:
            app.ask(Choose("Model", models, opinion.model if opinion else None), self.use_model)

        app.run_task("Listing the models", partial(describe_models, app.session), choose)

    def use_model(self, model: str) -> None:
        self._state.perform("Changing the model", lambda: self._studio.set({"model": model}))

    def compare(self) -> None:
        self._state.app.session.sound.stop()
        self.app.push_screen(SideBySide(), lambda _: self._state.reload(variants=True))

    def check_convergence(self) -> None:
        app = self._state.app

        def report(made: "list[Composition]") -> None:
            text = lines([*trace_plot(made), "", str(app.session.composer.convergence(made))])
            app.push_screen(Report(f"Bits a note in {CHAINS} chains that start far apart", text))

        work = partial(self._studio.variants.try_out, CHAINS, self._state.selection)
        app.run_task("Sampling", work, report)

    def _sync(self) -> None:
        state = self._state
        if state.chain:
            self.show(state.chain)
        else:
            copied = [narration.quoted(state.opinion.quotation)] if state.opinion else []
            self.rest(*[LESSON, ""] * self.teaching, *copied)

"""The keys that sample."""

from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from descant_sessions.studio.chain_runner import ChainState
from descant_tui.dialogs import Choose, Report
from descant_tui.screens.base import ModelSent
from descant_tui.screens.compose.desk import Desk
from descant_tui.screens.compose.drawing import hints, lines, spark
from descant_tui.screens.compose.forms import settings_form
from descant_tui.screens.compose.side_by_side import LESSON_SECONDS, SideBySide, describe_models

if TYPE_CHECKING:
    from descant_sessions.composer import Composition

CHAINS = 4


class Sampling(Desk):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("v", "variants", "Make variants of the selection or the whole", show=False),
        Binding("s", "step(1)", "Take one step of the sampler", show=False),
        Binding("b", "step(-1)", "Take a step back", show=False),
        Binding("r", "run", "Resample the selection or the whole, or pause", show=False),
        Binding("t", "teach", "Teach: one note at a time by Metropolis, slowly", show=False),
        Binding("c", "compare", "Compare two models side by side", show=False),
        Binding("C", "converge", "Check that several chains converge", show=False),
        Binding("m", "model", "Model", tooltip="Choose the model"),
        Binding("comma", "settings", "Settings", tooltip="Range, key, sampler, form and the rest"),
    ]

    _owed = 0
    """Steps asked for while another was being taken; negative for steps back."""
    _stepping = False
    _count = 5

    def on_mount(self) -> None:
        self.teach(self.teaching)

    def teach(self, teaching: bool) -> None:
        self.set_class(teaching, "-teaching")
        toggle = "t stop teaching" if teaching else "t teach"
        self.chain.border_subtitle = hints("s step", "b back", "r run", toggle, "c compare")

    def action_step(self, count: int) -> None:
        self._owed += count
        if self._stepping or not self._owed:
            return
        sampler, only, owed = self.studio.sampler, self.roll.selection, self._owed
        self._stepping, self._owed = True, 0
        sampler.pause()

        def stepped(moment: ChainState | None = None) -> None:
            self._stepping, self.moment = False, moment
            self.catch_up(relist=False)
            if moment and moment.step:
                self.roll.go(moment.step.note, only)
            self._owed *= bool(moment)
            self.action_step(0)

        self.app.run_task(
            "Sampling",
            lambda: sampler.step(owed, only) if owed > 0 else sampler.back(-owed),
            stepped,
            failed=stepped,
        )

    def action_run(self) -> None:
        sampler, only = self.studio.sampler, self.roll.selection
        if sampler.running:
            sampler.pause()
        else:
            run = partial(sampler.run, only, LESSON_SECONDS * self.teaching)
            self.perform("Sampling", run, lambda _: self.roll.fit_range())

    def action_teach(self) -> None:
        self.studio.set({"sampler": "default" if self.teaching else "metropolis"})
        self.teach(not self.teaching)
        self.roll.focus()
        self.catch_up(relist=False)

    def action_variants(self) -> None:
        only = self.roll.selection

        def make(count: int) -> None:
            self._count = count
            self.catch_up(relist=False)
            self.perform("Composing", lambda: self.studio.variants.make(count, only), made)

        def made(variants: "list[Composition]") -> None:
            # Someone who went on editing meanwhile still has the arrow keys for that.
            if self.sketch.melody.name == variants[0].melody.name:
                self.teach(False)
                self.family.focus()

        notes = f"notes {only.start + 1}-{only.stop} of " if only else ""
        title = f"Variants of {notes}{self.sketch.melody.name}"
        self.app.ask(settings_form(title, self.studio, self._count), make)

    def action_settings(self) -> None:
        self.app.ask(settings_form("Settings", self.studio), lambda _: self.catch_up(relist=False))

    def action_model(self) -> None:
        def choose(models: dict[str, str]) -> None:
            self.app.ask(
                Choose("Model", models, self.opinion.model if self.opinion else None), self._use
            )

        self.app.run_task("Listing the models", lambda: describe_models(self.session), choose)

    def on_model_sent(self, sent: ModelSent) -> None:
        self._use(sent.model)

    def action_compare(self) -> None:
        self.session.sound.stop()
        self.app.push_screen(SideBySide(), lambda _: self.catch_up())

    def action_converge(self) -> None:
        def report(made: "list[Composition]") -> None:
            text = lines([*_traces(made), "", str(self.session.composer.convergence(made))])
            self.app.push_screen(Report(f"Bits a note in {CHAINS} chains, start to finish", text))

        work = partial(self.studio.variants.try_out, CHAINS, self.roll.selection)
        self.app.run_task("Sampling", work, report)

    def _use(self, model: str) -> None:
        self.perform("Changing the model", lambda: self.studio.set({"model": model}))


def _traces(made: "list[Composition]") -> list[Content]:
    """The chains on one scale, so that those which agree look alike."""
    traces = [[mark.bits_per_note for mark in each.trace] for each in made]
    span = min(map(min, traces)), max(map(max, traces))
    rows = []
    for each, trace in zip(made, traces, strict=True):
        labels = ["", f"Seed {each.seed}", f"{each.bits_per_note:.2f} bits"]
        for label, row in zip(labels, spark(trace, 56, len(labels), span), strict=True):
            rows.append(Content.assemble(f"{label:<13}", (row, "$secondary")))
    return rows

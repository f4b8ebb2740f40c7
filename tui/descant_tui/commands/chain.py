"""Commands for the current melody's chain."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from descant_tui.commands.melody_json import melody_json
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell, table
from descant_tui.commands.studio import facts, notes_of

if TYPE_CHECKING:
    from rich.console import RenderableType

    from descant_sessions.studio.chain_runner import ChainState

count_argument = click.argument("count", type=click.IntRange(1), default=1)
only_option = click.option(
    "--only", metavar="NOTES", help="Resample only these, as in 5-12 or 'bars 3-4'."
)


@descant.command()
@count_argument
@only_option
@click.pass_obj
def step(shell: Shell, count: int, only: str | None) -> None:
    """Take COUNT iterations on the current melody, and explain the last."""
    _answer(
        shell, shell.session.studio.sampler.step(count, notes_of(shell, only) if only else None)
    )


@descant.command()
@count_argument
@click.pass_obj
def back(shell: Shell, count: int) -> None:
    """Take back COUNT iterations. Stepping on again repeats them exactly."""
    _answer(shell, shell.session.studio.sampler.back(count))


@descant.command("run")
@only_option
@click.pass_obj
def run_chain(shell: Shell, only: str | None) -> None:
    """Sample the current melody until it is finished, and keep the result as a variant."""
    moment = shell.session.studio.sampler.run(notes_of(shell, only) if only else None)
    _answer(shell, moment, explain=False)


@descant.command("side-by-side")
@click.argument("models", nargs=-1, metavar="[MODEL]...")
@click.option("--steps", type=click.IntRange(1, 1_000_000), help="Stop after so many iterations.")
@click.pass_obj
def side_by_side(shell: Shell, models: tuple[str, ...], steps: int | None) -> None:
    """Run several models, A and D unless named, from the current melody and with one seed."""
    comparison = shell.session.studio.compare(models or ("A", "D"))
    if steps:
        comparison.step(steps)
    else:
        comparison.run()
    moments = comparison.moments
    rows = [(m.model, f"{m.acceptance:.0%}", _bits(m), _pitches(m)) for m in moments]
    shell.reply(
        {"melodies": [melody_json(m.melody) | _chain_facts(m) for m in moments]},
        lambda: table(["Model", "Accepted", "Bits a note", "Melody"], rows),
    )


def _answer(shell: Shell, moment: "ChainState | None", explain: bool = True) -> None:
    from descant_engine.errors import Cancelled
    from descant_tui import narration

    if moment is None:
        raise Cancelled

    def plain() -> "RenderableType":
        heading = (
            f"{narration.title(shell.session.studio.sketch)} · iteration {moment.iteration:,}"
            f" · {moment.acceptance:.0%} accepted · {_bits(moment)} bits a note"
        )
        lines = [f"  {label:<12}{text}" for label, text, _ in narration.tell(moment)]
        return "\n".join([heading, *(lines if explain else [_pitches(moment)])])

    shell.reply(facts(shell) | _chain_facts(moment), plain)


def _chain_facts(moment: "ChainState") -> dict[str, Any]:
    return {
        "model": moment.model,
        "seed": moment.seed,
        "iteration": moment.iteration,
        "acceptance": moment.acceptance,
        "bits_per_note": moment.prediction.bits_per_note,
        "step": moment.step and asdict(moment.step) | {"note": moment.step.note + 1},
    }


def _bits(moment: "ChainState") -> str:
    return f"{moment.prediction.bits_per_note:.2f}"


def _pitches(moment: "ChainState") -> str:
    return " ".join(map(str, moment.melody.spellings))

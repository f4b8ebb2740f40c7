"""`train`, `evaluate`, `select` and `models`: making models and measuring them."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from descant_engine.wording import counted
from descant_tui.commands.options import (
    corpus_option,
    folds_option,
    memory_options,
    seed_option,
    system_options,
)
from descant_tui.commands.readings import aligned
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell

if TYPE_CHECKING:
    from descant_engine.model.evaluation import Evaluation
    from descant_engine.model.selection import Selection
    from descant_engine.model.systems import System


def _system(system: str | None, **settings: Any) -> "System":
    from descant_engine.model.systems import System

    return System.of(system, **settings)


@descant.command()
@click.argument("name")
@corpus_option
@system_options
@click.option("--force", is_flag=True, help="Replace a model of the same name.")
@click.pass_obj
def train(shell: Shell, /, name: str, corpus: str, force: bool, **options: Any) -> None:
    """Train a model on a corpus, and keep it in the session."""
    model = shell.session.models.train(name, corpus, _system(**options), force)
    melodies, notes = len(model.known), sum(map(len, model.melodies))
    shell.reply(
        {"name": name, "corpus": corpus, "melodies": melodies, "notes": notes}
        | {"system": asdict(model.system)},
        lambda: (
            f"Trained {name} on {counted(melodies, 'melody', 'melodies')} ({notes:,} notes)."
            + f"\nViewpoints: {model.system.viewpoints}" * (not model.system.learned)
        ),
    )


@descant.command()
@corpus_option
@system_options
@folds_option
@seed_option
@click.option("--by-tune", is_flag=True, help="Keep every version of a tune in one fold.")
@click.option("--pretrain", metavar="CORPUS", help="Also learn these in every fold; a,b joins two.")
@click.pass_obj
def evaluate(
    shell: Shell,
    /,
    corpus: str,
    folds: int,
    seed: int | None,
    by_tune: bool,
    pretrain: str | None,
    **options: Any,
) -> None:
    """Cross-validate a system on a corpus, in bits a note: lower is better."""
    result = shell.session.models.evaluate(
        corpus, _system(**options), folds, seed, by_tune, pretrain
    )
    system, melodies = result.system, {name: bits.tolist() for name, bits in result.bits.items()}
    shell.reply(
        {"bits_per_note": result.bits_per_note, "melodies": melodies, "seconds": result.seconds}
        | {"system": asdict(system), "start": result.start, "familiar": result.familiar}
        | {"pretrain": pretrain, "left_out": result.left_out},
        lambda: (
            f"{result.bits_per_note:.3f} bits a note: system {system.name} on {corpus},"
            f" {len(melodies):,} melodies, memory {system.memory}, rhythm {system.rhythm}"
            f" ({result.seconds:.2f} s).{_start(result)}{_pretraining(result, pretrain)}"
        ),
    )


def _pretraining(result: "Evaluation", corpus: str | None) -> str:
    copies = counted(len(result.left_out), "near copy", "near copies")
    less = f", less {copies} of the melodies scored" * bool(result.left_out)
    return f"\nPretrained on {corpus}{less}." if corpus else ""


def _start(result: "Evaluation") -> str:
    if not result.start:
        return ""
    if result.start == "nothing":
        return (
            "\nThe shipped weights learned from this collection, so each fold began from nothing."
        )
    met = f" They had met {', '.join(result.familiar)}, which are not scored." * bool(
        result.familiar
    )
    return f"\nEach fold began from the {result.start} weights.{met}"


@descant.command()
@corpus_option
@click.option("--pool", default="D", help="The pool for System C or D, or a list of viewpoints.")
@click.option("--train", "name", metavar="NAME", help="Keep the result as a model.")
@memory_options
@folds_option
@click.pass_obj
def select(
    shell: Shell, /, corpus: str, pool: str, name: str | None, folds: int, **options: Any
) -> None:
    """Find the viewpoints that predict a corpus best, by the paper's stepwise selection."""
    models = shell.session.models
    if name is not None:
        models.check_free(name)
    found = models.select(corpus, pool, folds, **options)
    if name is not None:
        models.train(name, corpus, found.system)
    ending = f"Trained {name}." if name else "Add --train NAME to keep it as a model."
    shell.reply(selection_json(found), lambda: f"{selection_text(found)}\n\n{ending}")


def selection_json(found: "Selection") -> dict[str, Any]:
    return {
        "viewpoints": found.system.viewpoints.split(),
        "bits_per_note": found.stages[-1].bits_per_note,
        "stages": [stage._asdict() for stage in found.stages],
        "tests": [test._asdict() for test in found.tests],
    }


def selection_text(found: "Selection") -> str:
    stages = [
        (number, f"{'+' if added else '-'} {viewpoint}", f"{bits:.3f}")
        for number, (added, viewpoint, bits) in enumerate(found.stages, 1)
    ]
    tests = [
        f"Against System {test.against}, paired over {test.over}: "
        + (
            "no difference."
            if test.t is None
            else f"{abs(test.difference):.3f} bits {'better' if test.t > 0 else 'worse'},"
            f" t({test.df}) = {test.t:.2f}, p = {test.p:.2g}."
        )
        for test in found.tests
    ]
    return "\n".join([*aligned([("Stage", "Viewpoint", "Bits a note"), *stages]), "", *tests])


@descant.group()
def models() -> None:
    """List, rename and delete models. The styles, and A to E on the chorales, are always there."""


@models.command("list")
@click.pass_obj
def list_models(shell: Shell) -> None:
    """List the models."""
    entries = shell.session.models.entries()
    rows = [
        (
            e.name,
            "E" if e.system.learned else e.system.name,
            e.corpus,
            f"{e.bits_per_note:.3f}" if e.bits_per_note else "",
        )
        for e in entries
    ]
    shell.reply(
        {"models": [asdict(entry) for entry in entries]},
        lambda: "\n".join(aligned([("Model", "System", "Corpus", "Bits a note"), *rows])),
    )


@models.command()
@click.argument("model")
@click.argument("name")
@click.pass_obj
def rename(shell: Shell, model: str, name: str) -> None:
    """Rename a model."""
    shell.session.models.rename(model, name)
    shell.reply({"name": name}, lambda: f"Renamed {model} to {name}.")


@models.command()
@click.argument("model")
@click.pass_obj
def delete(shell: Shell, model: str) -> None:
    """Delete a model. The melodies that it composed are kept."""
    shell.session.models.delete(model)
    shell.reply({"deleted": model}, lambda: f"Deleted {model}.")


@descant.command()
@click.pass_obj
def viewpoints(shell: Shell) -> None:
    """List the viewpoints, by the paper's names and IDyOM's. Link them with *."""
    from descant_engine.model.viewpoints import VIEWPOINTS

    rows = [(each.name, each.idyom, each.gloss) for each in VIEWPOINTS]
    shell.reply(
        {"viewpoints": [dict(zip(("name", "idyom", "gloss"), row, strict=True)) for row in rows]},
        lambda: "\n".join(aligned([("Name", "IDyOM", "Hears"), *rows])),
    )

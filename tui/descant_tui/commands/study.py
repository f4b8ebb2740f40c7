"""`study ...`: making listening studies, and looking after them."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from descant_engine.errors import DescantError
from descant_tui.commands.options import bundle, one_of, seed_option
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell, table

if TYPE_CHECKING:
    from rich.console import RenderableType

    from descant_engine.study.protocol import Protocol

study_argument = click.argument("name", metavar="STUDY")
protocol_options = bundle(
    click.option(
        "--order",
        type=one_of("fresh", "counterbalanced"),
        default="fresh",
        help="A new order for each judge, or the paper's one order and its reverse.",
    ),
    click.option(
        "--scale",
        "further",
        multiple=True,
        help="A scale besides success: appeal, originality, or 'name=question'. May be repeated.",
    ),
    click.option("--style", help="Ends the question 'How successful is the composition as ...?'"),
    click.option("--recognition/--no-recognition", default=True, help="Ask 'Do you recognise it?'"),
    click.option("--questionnaire/--no-questionnaire", default=True, help="Ask about the judge."),
    click.option("--tempo", type=float, default=90, help="Quarter notes a minute."),
    click.option(
        "--accompany", is_flag=True, help="Keep each melody's chords, and play them under it."
    ),
    seed_option,
)


@descant.group()
def study() -> None:
    """Make a blind listening study, share it and collect its ratings."""


@study.command()
@click.argument("name")
@click.option("--corpus", metavar="CORPUS", default="chorales", help="The style under study.")
@click.option("--systems", default="A,B,C", help="Systems A to E, or any other models.")
@click.option(
    "--bases",
    default="7",
    help="How many to draw from the corpus's middle range of information content, or 'paper'.",
)
@click.option("--base", metavar="MELODY", multiple=True, help="Instead, a base. May be repeated.")
@click.option("--practice", type=click.IntRange(0), default=2, help="Practice melodies to draw.")
@click.option("--iterations", type=int, help="For each melody.  [default: 5000 for A to D]")
@protocol_options
@click.pass_obj
def build(
    shell: Shell, /, name: str, systems: str, bases: str, base: tuple[str, ...], **options: Any
) -> None:
    """Build the paper's design: bases by systems, plus the originals.

    It says what lead of one system over the others 6, 12 and 24 judges can detect.
    """
    from descant_engine.study.protocol import parse_bases, style_of

    protocol = _protocol(options, style_of(options["corpus"]))
    chosen = systems.replace(",", " ").split()
    shell.session.studies.build(
        name, systems=chosen, bases=base or parse_bases(bases), protocol=protocol, **options
    )
    _made(shell, name)


@study.command()
@click.argument("name")
@click.argument("melodies", metavar="MELODY...", nargs=-1)
@click.option(
    "--group",
    "grouped",
    nargs=2,
    metavar="SYSTEM MELODY",
    multiple=True,
    help="A melody, and the system to compare it under. May be repeated.",
)
@click.option("--practice", metavar="MELODY", multiple=True, help="Heard first. May be repeated.")
@click.option("--corpus", metavar="CORPUS", default="chorales", help="What descriptors go by.")
@protocol_options
@click.pass_obj
def create(shell: Shell, /, name: str, grouped: list[tuple[str, str]], **options: Any) -> None:
    """Make a study of any melodies. Saved variants bring their model and base with them."""
    from descant_engine.study.protocol import ANY_STYLE

    groups: dict[str, list[str]] = {}
    for system, melody in grouped:
        groups.setdefault(system, []).append(melody)
    protocol = _protocol(options, ANY_STYLE)
    shell.session.studies.create(name, protocol=protocol, groups=groups, **options)
    _made(shell, name)


@study.command("list")
@click.pass_obj
def list_(shell: Shell) -> None:
    """List the session's studies, the newest first."""
    entries = shell.session.studies.entries()
    shell.reply(
        {"studies": [entry._asdict() for entry in entries]},
        lambda: (
            table(["Study", "Kind", "Melodies", "Judges"], (entry[:4] for entry in entries))
            if entries
            else "There are no studies yet. Make one with 'study build' or 'study create'."
        ),
    )


@study.command()
@study_argument
@click.pass_obj
def show(shell: Shell, name: str) -> None:
    """Show the key to the blind names, and each judge's progress."""
    data = _described(shell, name)

    def plain() -> "RenderableType":
        from rich.console import Group

        stimuli = [stimulus.values() for stimulus in data["stimuli"]]
        judges = [judge.values() for judge in data["judges"]]
        return Group(
            table(["Blind name", "Melody", "System", "Base"], stimuli),
            "",
            table(["Judge", "Order", "Rated"], judges) if judges else "Nobody has rated it yet.",
            *data["notes"],
        )

    shell.reply(data, plain)


@study.command()
@study_argument
@click.option("--judges", type=int, default=16, help="How many synthetic judges.")
@seed_option
@click.pass_obj
def simulate(shell: Shell, name: str, judges: int, seed: int | None) -> None:
    """Copy a study with synthetic ratings, to try out the analysis."""
    copy = shell.session.studies.simulate(name, judges, seed=seed)
    shell.reply(
        {"name": copy.name, "synthetic": True},
        lambda: f"Made '{copy.name}', whose synthetic judges follow the paper's weights.",
    )


@study.command()
@study_argument
@click.option("--judge", help="Delete only this judge's answers.")
@click.option("--yes", is_flag=True, help="Confirm that ratings will be lost.")
@click.pass_obj
def delete(shell: Shell, name: str, judge: str | None, yes: bool) -> None:
    """Delete a study with its ratings, or one judge's answers."""
    studies = shell.session.studies
    if studies.judges(name) and studies.get(name).kind != "synthetic" and not yes:
        raise DescantError("This would delete ratings for good. Add --yes to go ahead.")
    studies.delete(name, judge)
    shell.reply({"deleted": judge or name}, lambda: f"Deleted '{judge or name}'.")


def _protocol(options: dict[str, Any], style: str) -> "Protocol":
    """Takes the protocol's own options out of `options`."""
    from descant_engine.study.protocol import Protocol, scales

    asked = scales(options.pop("further"), options.pop("style") or style)
    return Protocol(asked, *map(options.pop, ["order", "recognition", "questionnaire"]))


def _described(shell: Shell, name: str) -> dict[str, Any]:
    from descant_engine.study.power import sensitivity

    found = shell.session.studies.get(name)
    leads = found.detectable()
    return {
        "name": name,
        "kind": found.kind,
        "melodies": len(found.tests),
        "practice": len(found.practice),
        **asdict(found.protocol),
        **found.origin,
        "accompanied": found.accompanied,
        "detectable": [
            {"judges": judges, "points": lead} for judges, lead in leads.items() if lead
        ],
        "stimuli": [
            {"blind_name": code, "name": each.name, "system": each.system, "base": each.base}
            for code, each in found.stimuli.items()
            if found.kind != "copy"
        ],
        "judges": [judge._asdict() for judge in shell.session.studies.judges(name)],
        "notes": [*filter(None, [found.caveat, sensitivity(leads)])],
    }


def _made(shell: Shell, name: str) -> None:
    """The key is left out, since the study's maker may be one of its judges."""
    data = _described(shell, name)
    made = "Made '{name}': {melodies} melodies and {practice} for practice, from seed {seed}."
    shell.reply(data, lambda: "\n".join([made.format(**data), *data["notes"]]))

"""`compose` and `continue`: new melodies."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from descant_engine.errors import DescantError
from descant_tui.commands.melody_json import melody_json
from descant_tui.commands.options import (
    base_options,
    model_option,
    sampler_options,
    seed_option,
    settings_from,
)
from descant_tui.commands.readings import choices_from, in_full, reading_options
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell

if TYPE_CHECKING:
    from descant_sessions.composer import Composition

READING = "part", "key", "meter", "grid", "pickup", "phrase_ends"

count_option = click.option(
    "--count", type=click.IntRange(1, 10_000), default=1, help="How many, from seeds that count up."
)


@descant.command()
@click.option("--base", metavar="MELODY", help="The melody whose rhythm, key and phrases to keep.")
@click.option("--bars", type=int, help="With no base: how many bars, in --key and --meter.")
@model_option
@count_option
@seed_option
@base_options
@sampler_options
@reading_options
@click.pass_obj
def compose(
    shell: Shell,
    /,
    base: str | None,
    bars: int | None,
    model: str | None,
    count: int,
    seed: int | None,
    **options: Any,
) -> None:
    """Compose on a base's rhythm, or from only a key, a metre and a number of bars.

    Each melody is saved in the session, ready for 'play' and 'export'.
    """
    from descant_engine.music import Key, Meter

    session, reading = shell.session, {name: options.pop(name) for name in READING}
    if bars is not None:
        if base or options["lock"] or options["only"]:
            raise DescantError("--bars starts from nothing. To lengthen a melody, use 'continue'.")
        key, meter = Key.parse(reading["key"] or "C"), Meter.parse(reading["meter"] or "4/4")
        settings, started = settings_from(None, **options), _ready(shell, model)
        made = session.composer.invent(key, meter, bars, model, settings, seed, count)
    else:
        if not base and not shell.nested:
            raise DescantError("Give a --base, such as chorales/bwv359, or a number of --bars.")
        melody = session.melodies.find(base or shell.melody, choices_from(reading))
        settings, started = settings_from(melody, **options), _ready(shell, model)
        made = session.composer.compose(melody, model, settings, seed, count, called=base)
    _reply(shell, made, time.perf_counter() - started, compared=bars is None and count > 1)


@descant.command("continue")
@click.argument("melody", required=False)
@click.option("--bars", default=4, help="How many bars to add.")
@model_option
@count_option
@seed_option
@sampler_options
@reading_options
@click.pass_obj
def extend(
    shell: Shell,
    /,
    melody: str | None,
    bars: int,
    model: str | None,
    count: int,
    seed: int | None,
    **options: Any,
) -> None:
    """Continue a fragment with new rhythms and pitches, and save the result."""
    session, reading = shell.session, {name: options.pop(name) for name in READING}
    fragment = session.melodies.find(melody or shell.melody, choices_from(reading))
    settings, started = settings_from(None, **options), _ready(shell, model)
    made = session.composer.extend(fragment, bars, model, settings, seed, count)
    _reply(shell, made, time.perf_counter() - started)


def _ready(shell: Shell, model: str | None) -> float:
    """Load the model and the compiled code, then start the clock."""
    shell.session.models.get(model)
    return time.perf_counter()


def _reply(
    shell: Shell, made: Sequence["Composition"], seconds: float, compared: bool = False
) -> None:
    facts: dict[str, Any] = {
        "melodies": [composition_json(each) for each in made],
        "seconds": seconds,
    }
    agreement = shell.session.composer.convergence(made) if compared else None
    if agreement:
        facts["convergence"] = vars(agreement)
    shell.reply(facts, lambda: "\n\n".join([*map(_describe, made), *([str(agreement)] * compared)]))


def composition_json(made: "Composition") -> dict[str, Any]:
    quoted = made.quotation
    return melody_json(made.melody) | {
        "acceptance": made.acceptance,
        "bits_per_note": made.bits_per_note,
        "seed": made.seed,
        "longest_copy": quoted
        and quoted._replace(note=quoted.note + 1, source_note=quoted.source_note + 1)._asdict(),
    }


def _describe(made: "Composition") -> str:
    from descant_engine.inference import Reading

    facts = (
        f"Seed {made.seed}; {made.bits_per_note:.2f} bits a note; {made.acceptance:.0%} accepted."
    )
    if quoted := made.quotation:
        facts += f"\nLongest quotation: {quoted.length} notes of {quoted.source}"
        facts += f", from note {quoted.note + 1}."
    return f"{in_full(Reading(made.melody))}\n{facts}"

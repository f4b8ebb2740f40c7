"""`compose` and `continue`: new melodies."""

from typing import TYPE_CHECKING, Any

import click

from descant_engine.compose.settings import Settings
from descant_engine.errors import DescantError
from descant_tui.commands.composed import Printer
from descant_tui.commands.options import (
    base_options,
    model_option,
    sampler_options,
    seed_option,
    settings_from,
)
from descant_tui.commands.readings import choices_from, reading_options
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell

if TYPE_CHECKING:
    from descant_engine.music import Melody

READING = "part", "key", "meter", "grid", "pickup", "phrase_ends"
OF_A_BASE = "lock", "only", "closeness", "vary"

count_option = click.option(
    "--count", type=click.IntRange(1, 10_000), default=1, help="How many, from seeds that count up."
)


chords_option = click.option(
    "--chords",
    help="Chords to fit, as in 'G | Em | C D7 | G'; or none, to ignore the melody's own.",
)


@descant.command()
@click.option("--base", metavar="MELODY", help="The melody to vary.")
@click.option("--against", metavar="MELODY", help="The tune to write a second line for.")
@click.option("--below", is_flag=True, help="Write that line below the tune, and not above.")
@click.option("--bars", type=int, help="For a new tune: how many bars, as written.")
@click.option("--syllables", help="For a new tune: the poetic metre to set, as in 8.6.8.6.")
@chords_option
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
    against: str | None,
    below: bool,
    bars: int | None,
    syllables: str | None,
    chords: str | None,
    model: str | None,
    count: int,
    seed: int | None,
    **options: Any,
) -> None:
    """Compose a variant of a melody, a descant to it, or a whole new tune.

    A new tune takes --key, --meter and --pickup, and the rest from its style. Each melody is
    saved in the session, ready for 'play' and 'export'.
    """
    composer, reading = shell.session.composer, {name: options.pop(name) for name in READING}
    given = (
        reading
        | options
        | {"base": base, "against": against, "below": below, "syllables": syllables, "bars": bars}
    )
    choices = choices_from(reading)
    new = bars is not None or syllables or not (base or against or shell.nested)
    if new and not (base or against):
        if not (bars is not None or syllables or chords or model or options["form"]):
            raise DescantError("Give a --base, such as chorales/bwv359, or a number of --bars.")
        _refuse(given, "a new tune", "below", "part", "grid", "phrase_ends", *OF_A_BASE)
        settings, printer = settings_from(None, **options), Printer(shell, model, "both")
        made = composer.invent(
            choices.key,
            choices.meter,
            bars,
            model,
            settings,
            seed,
            count,
            pickup=choices.pickup,
            syllables=syllables,
            chords=None if _is_none(chords) else chords,
            finished=printer.tell,
        )
        printer.end(made)
        return
    if bars is not None:
        raise DescantError("--bars starts from nothing. To lengthen a melody, use 'continue'.")
    melody = _over(
        shell, shell.session.melodies.find(against or base or shell.melody, choices), chords, model
    )
    settings = settings_from(melody, **options)
    printer = Printer(shell, model, settings.vary, melody)
    if against:
        _refuse(
            given,
            "a new descant, but to its variants",
            "base",
            "syllables",
            "lock",
            "only",
            "closeness",
            "form",
        )
        made = composer.descant(
            melody, model, settings, seed, count, below=below, called=against, finished=printer.tell
        )
    else:
        _refuse(given, "a variant", "below", "syllables")
        made = composer.compose(
            melody, model, settings, seed, count, called=base, finished=printer.tell
        )
    printer.end(made, compared=not against and count > 1)


def _refuse(given: dict[str, Any], what: str, *names: str) -> None:
    for name in names:
        if given[name] and given[name] != getattr(Settings, name, None):
            raise DescantError(f"--{name.replace('_', '-')} does not apply to {what}.")


def _is_none(chords: str | None) -> bool:
    return (chords or "").strip().lower() == "none"


def _over(shell: Shell, melody: "Melody", chords: str | None, model: str | None) -> "Melody":
    from descant_engine.harmony.chord_line import parse_chords
    from descant_sessions.composer import check_hears_harmony

    if chords is None or _is_none(chords):
        return melody.with_chords(()) if chords else melody
    check_hears_harmony(shell.session.models.get(model, [melody]))
    return melody.with_chords(parse_chords(chords, melody.bars, melody.end))


@descant.command("continue")
@click.argument("melody", required=False)
@click.option("--bars", default=4, help="How many bars to add.")
@chords_option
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
    chords: str | None,
    model: str | None,
    count: int,
    seed: int | None,
    **options: Any,
) -> None:
    """Develop a fragment for some more bars, to a close, and save the result."""
    session, reading = shell.session, {name: options.pop(name) for name in READING}
    fragment = session.melodies.find(melody or shell.melody, choices_from(reading))
    settings, printer = settings_from(None, **options), Printer(shell, model, "both", fragment)
    if _is_none(chords):
        fragment, chords = fragment.with_chords(()), None
    made = session.composer.extend(
        fragment, bars, model, settings, seed, count, chords=chords, finished=printer.tell
    )
    printer.end(made)

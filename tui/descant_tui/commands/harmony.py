"""`harmonise` and `chords`: finding chords for a melody, and typing or locking them."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import click

from descant_engine.errors import DescantError
from descant_engine.wording import counted
from descant_tui.commands.melody_json import melody_json
from descant_tui.commands.options import seed_option
from descant_tui.commands.readings import choices_from, reading_options
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell
from descant_tui.commands.studio import facts

if TYPE_CHECKING:
    from descant_engine.music import Melody


@descant.command()
@click.argument("melody", required=False)
@click.option(
    "--model",
    metavar="MODEL",
    help="chorale, hymn, song, air, jig, reel, hornpipe, waltz, or a trained model."
    " By default, the style that suits the melody.",
)
@click.option("--count", type=int, default=3, help="How many different sequences.")
@seed_option
@click.option("--lock", metavar="NOTES", help="Keep the chords under these, as in 'bars 1-2,last'.")
@reading_options
@click.pass_obj
def harmonise(
    shell: Shell,
    /,
    melody: str | None,
    model: str | None,
    count: int,
    seed: int | None,
    lock: str | None,
    **options: Any,
) -> None:
    """Find chord sequences for a melody, the best first, and save each as a variant.

    With no MELODY, it works on the current one, keeps its locked chords, and opens a new variant.
    """
    from descant_engine.harmony.chord_editing import line_of

    session = shell.session
    if melody or any(options.values()):
        name = melody or session.studio.variants.keep()
        base = session.melodies.find(name, choices_from(options))
        made = session.harmony.harmonise(base, model, count, seed, _under(base, lock), name)
    else:
        _change_locks(shell, lock, None)
        made = session.studio.chords.harmonise(count, model, seed)

    def plain() -> str:
        found = counted(len(made.melodies), "sequence")
        heading = f"{found} in the style of {made.model}, seed {made.seed}."
        heading += " There is no room for more." * (len(made.melodies) < count)
        return "\n\n".join([heading, *(f"{m.name}\n{line_of(m)}" for m in made.melodies)])

    melodies = [melody_json(each) for each in made.melodies]
    shell.reply({"melodies": melodies, "model": made.model, "seed": made.seed}, plain)


@descant.command()
@click.argument("line", nargs=-1)
@click.option("--lock", metavar="NOTES", help="Lock the chords under these, as in 'bars 1-2,last'.")
@click.option("--unlock", metavar="NOTES", help="Free the chords under these, or 'all'.")
@click.pass_obj
def chords(shell: Shell, line: tuple[str, ...], lock: str | None, unlock: str | None) -> None:
    """Show, set or lock the current melody's chords.

    LINE is like 'G | Em | C D7 | G', with . to hold a chord for a beat and % to repeat a bar.
    'none' removes them. 'harmonise' keeps those that are locked.
    """
    from descant_engine.harmony.chord_editing import line_of
    from descant_sessions.studio.chord_editor import locked_chords

    studio = shell.session.studio
    for notes in (lock, unlock):  # A slip in these is refused before anything changes.
        _notes(shell.melody, notes)
    if line:
        studio.chords.write(" ".join(line))
    _change_locks(shell, lock, unlock)
    sketch = studio.sketch
    melody, text = sketch.melody, line_of(sketch.melody)
    lines = [text or f"{melody.name} has no chords. Type some, or try 'harmonise'."]
    lines += ["Inferred from the other parts."] * melody.timeline.chords_inferred
    lines += [f"Locked: {_placed(melody, locks)}" for locks in [locked_chords(sketch)] if locks]
    shell.reply(facts(shell) | {"line": text}, lambda: "\n".join(lines))


def _change_locks(shell: Shell, lock: str | None, unlock: str | None) -> None:
    if lock or unlock:
        studio, melody = shell.session.studio, shell.melody
        locks = set(studio.sketch.settings.locked_chords)
        freed = locks if (unlock or "").lower() == "all" else _under(melody, unlock)
        studio.chords.lock_only(locks - freed | _under(melody, lock))


def _notes(melody: "Melody", text: str | None) -> tuple[int, ...]:
    from descant_engine.music.selection import parse_notes

    return parse_notes("1-last" if (text or "").lower() == "all" else text or "", melody)


def _under(melody: "Melody", text: str | None) -> set[float]:
    from descant_engine.harmony.chord_editing import chords_under

    if not (onsets := chords_under(melody, _notes(melody, text))) and text:
        raise DescantError(f"'{melody.name}' has no chords at '{text}'.")
    return onsets


def _placed(melody: "Melody", onsets: Collection[float]) -> str:
    bars = melody.bars.numbers(list(onsets)).tolist()
    chords = map(melody.timeline.chord_at, onsets)
    return ", ".join(f"{chord} in bar {bar}" for chord, bar in zip(chords, bars, strict=True))

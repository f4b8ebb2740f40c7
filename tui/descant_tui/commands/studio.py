"""Commands for the current melody: the one that the Compose screen shows."""

from typing import TYPE_CHECKING, Any

import click

from descant_engine.compose.settings import STUDIO_SETTINGS
from descant_tui.commands.melody_json import melody_json
from descant_tui.commands.options import one_of
from descant_tui.commands.readings import choices_from, reading_options
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell

if TYPE_CHECKING:
    from descant_engine.music import Melody

SETTINGS = {setting.name: setting for setting in STUDIO_SETTINGS.values()}


def facts(shell: Shell) -> dict[str, Any]:
    """The current melody as `show` gives it, with its locks and settings."""
    from descant_sessions.studio.chord_editor import locked_chords
    from descant_sessions.studio.setting_text import written

    sketch = shell.session.studio.sketch
    return {
        "melodies": [melody_json(sketch.melody)],
        "saved": sketch.kept,
        "locks": [note + 1 for note in sketch.settings.locks],
        "locked_chords": list(locked_chords(sketch)),
        "settings": {name: text or None for name, text in written(sketch).items()},
        "iteration": sketch.chain.iteration if sketch.chain else 0,
    }


def notes_of(shell: Shell, words: tuple[str, ...] | str) -> tuple[int, ...]:
    from descant_engine.music.selection import parse_notes

    text = words if isinstance(words, str) else " ".join(words)
    return parse_notes("1-last" if text.lower() == "all" else text, shell.melody)


def answer(shell: Shell, news: str = "") -> None:
    from descant_tui import narration

    sketch = shell.session.studio.sketch
    line = " · ".join([narration.title(sketch), *narration.constraints(sketch)])
    shell.reply(facts(shell), lambda: f"{news} {line}".strip())


@descant.command("open")
@click.argument("melody")
@reading_options
@click.pass_obj
def open_melody(shell: Shell, /, melody: str, **options: Any) -> None:
    """Make a melody the current one: a file, corpus/name or a saved name.

    Commands that are given no melody work on it, and the Compose screen shows it.
    """
    shell.session.studio.open(melody, choices_from(options))
    answer(shell, "Opened")


@descant.command()
@click.pass_obj
def status(shell: Shell) -> None:
    """Name the current melody, with its locks and settings."""
    answer(shell)


@descant.command()
@click.argument("notes", nargs=-1, required=True)
@click.pass_obj
def lock(shell: Shell, notes: tuple[str, ...]) -> None:
    """Keep the sampler off some of the current melody's notes, as in 1-4,last or bars 1-2."""
    studio = shell.session.studio
    studio.lock_only(studio.sketch.settings.locks + notes_of(shell, notes))
    answer(shell)


@descant.command()
@click.argument("notes", nargs=-1)
@click.pass_obj
def unlock(shell: Shell, notes: tuple[str, ...]) -> None:
    """Free some locked notes, or all of them."""
    studio = shell.session.studio
    studio.lock_only(set(studio.sketch.settings.locks) - set(notes_of(shell, notes or "all")))
    answer(shell)


@descant.command(
    "set",
    help="Change how the current melody is sampled, as in 'set range C4-G5' or 'set in-key on'.\n\n"
    f"NAME is one of {', '.join(SETTINGS)}; they mean what the options of 'compose' do."
    " 'set NAME default' resets one.",
)
@click.argument("name", type=one_of(*SETTINGS), metavar="NAME")
@click.argument("value", nargs=-1)
@click.pass_obj
def set_setting(shell: Shell, name: str, value: tuple[str, ...]) -> None:
    if not value and not SETTINGS[name].is_switch:
        raise click.UsageError(f"Give a value for {name}, or 'default'.")
    shell.session.studio.set({name: " ".join(value) or "on"})
    answer(shell, f"Model {shell.session.studio.sketch.model or 'reset'}." * (name == "model"))


@descant.command()
@click.argument("notes")
@click.option("--pitch", help="A name such as F#4, or a MIDI number.")
@click.option("--transpose", type=int, metavar="SEMITONES", help="Move up, or down if negative.")
@click.option("--duration", metavar="QUARTERS", help="Such as 1.5 or 1/3. Later notes move.")
@click.option("--length", metavar="QUARTERS", help="The same, but the next note gives or takes.")
@click.option("--invert", is_flag=True, help="Turn them upside down, about the first.")
@click.option("--phrase-end/--no-phrase-end", default=None, help="Whether a phrase ends there.")
@click.option("--split", is_flag=True, help="Make each note two of half the length.")
@click.option("--remove", is_flag=True, help="Leave a rest.")
@click.pass_obj
def edit(
    shell: Shell,
    notes: str,
    pitch: str | None,
    transpose: int | None,
    duration: str | None,
    length: str | None,
    invert: bool,
    phrase_end: bool | None,
    split: bool,
    remove: bool,
) -> None:
    """Change some of the current melody's notes by hand, as in 'edit 12 --pitch F#4'."""
    from descant_engine.music import diatonic, editing, parse_pitch

    if {pitch, transpose, duration, length, phrase_end} == {None} and not (
        split or remove or invert
    ):
        raise click.UsageError("Say what to change: --pitch, --length, --phrase-end and so on.")
    if length is not None and (duration is not None or split or remove):
        raise click.UsageError("--length goes with none of --duration, --split and --remove.")
    chosen = notes_of(shell, notes)

    def change(melody: "Melody") -> "Melody":
        if pitch is not None:
            melody = editing.with_pitch(melody, chosen, parse_pitch(pitch))
        if transpose:
            melody = editing.transposed(melody, chosen, max(-128, min(transpose, 128)))
        if invert:
            melody = diatonic.inverted(melody, chosen)
        if duration is not None:
            melody = editing.with_duration(melody, chosen, quarters_of(duration))
        if phrase_end is not None:
            melody = editing.with_phrase_end(melody, chosen, phrase_end)
        if length is not None:
            return editing.with_duration(melody, chosen, quarters_of(length), push=False)
        if remove:
            return editing.removed(melody, chosen)
        return editing.split(melody, chosen) if split else melody

    shell.session.studio.edit(f"edit {notes}", change)
    answer(shell)


@descant.command("key")
@click.argument("name", nargs=-1, required=True)
@click.option("--keep-notes", is_flag=True, help="Only correct the key, and move no note.")
@click.pass_obj
def change_key(shell: Shell, name: tuple[str, ...], keep_notes: bool) -> None:
    """Move the current melody to another key, as in 'key F# minor' or 'key E dorian'."""
    from descant_engine.music import Key, editing

    key = Key.parse(" ".join(name))
    shell.session.studio.edit(f"key {key}", lambda tune: editing.in_key(tune, key, not keep_notes))
    answer(shell)


@descant.command()
@click.pass_obj
def undo(shell: Shell) -> None:
    """Take back the last change to the current melody, its locks or its settings."""
    answer(shell, f"Undid '{shell.session.studio.undo()}'.")


@descant.command()
@click.pass_obj
def redo(shell: Shell) -> None:
    """Make again the change that was last undone."""
    answer(shell, f"Redid '{shell.session.studio.redo()}'.")


def quarters_of(text: str) -> float:
    above, _, below = text.partition("/")
    try:
        return float(above) / float(below or 1)
    except (ValueError, ZeroDivisionError):
        raise click.UsageError(f"'{text}' is not a length. Write it like 1.5 or 1/3.") from None

"""Commands for hearing music."""

import time
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from descant_tui.commands.options import one_of
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell, table

if TYPE_CHECKING:
    from rich.console import RenderableType

OWN = "own"
PATTERNS = ("held", "oom-pah", "broken")

pattern_option = click.option(
    "--pattern", type=one_of(*PATTERNS), help="How chords are played; by default, as 'ports' says."
)


@descant.command()
@click.argument("melody", required=False)
@click.option("--port", metavar="OUTPUT", help="An output from 'ports', for this command.")
@click.option("--tempo", type=float, metavar="BPM", help="Quarter notes a minute.")
@click.option("--instrument", help="A General MIDI name, or a number from 1 to 128.")
@click.option("--loop", is_flag=True, help="Repeat until stopped.")
@click.option("--solo", is_flag=True, help="Play the tune without its other parts or chords.")
@pattern_option
@click.option(
    "--wav", type=click.Path(dir_okay=False, path_type=Path), help="Write the sound to a WAV file."
)
@click.option("--force", is_flag=True, help="Overwrite the WAV file.")
@click.pass_obj
def play(
    shell: Shell,
    melody: str | None,
    port: str | None,
    tempo: float | None,
    instrument: str | None,
    loop: bool,
    solo: bool,
    pattern: str | None,
    wav: Path | None,
    force: bool,
) -> None:
    """Play a melody: a file, corpus/name or a saved name.

    Its other parts or its chords sound under it, and repeats are played out. With no MELODY, it
    plays the current one. At a prompt, it plays in the background.
    """
    sound = shell.session.sound
    tune = shell.session.melodies.find(melody or shell.melody)
    performance = sound.performance(tune, tempo, False if solo else None, pattern)
    facts = {"melody": tune.name, "notes": len(tune), "seconds": performance.seconds}
    if wav:
        sound.write_wav(performance, wav, force)
        shell.reply(facts | {"file": str(wav)}, lambda: f"Wrote {wav}.")
        return
    if port:
        sound.choose(port, remember=False)
    sound.require_audible()
    playback = sound.play(performance, loop=loop, instrument=instrument)
    shell.reply(facts | {"output": sound.where}, lambda: f"Playing {tune.name} on {sound.where}.")
    if not shell.interactive:
        playback.wait()


@descant.command()
@click.pass_obj
def stop(shell: Shell) -> None:
    """Stop what 'play' started at a prompt."""
    shell.session.sound.stop()
    shell.reply({"playing": False}, lambda: "Stopped.")


@descant.command()
@click.argument("name", default="recording")
@click.option("--port", metavar="INPUT", help="A MIDI input from 'ports'; by default, the first.")
@click.option("--tempo", default=90.0, metavar="BPM", help="Of the click: quarter notes a minute.")
@click.option("--meter", default="4/4", metavar="N/N", help="Of the click.")
@click.pass_obj
def record(shell: Shell, name: str, port: str | None, tempo: float, meter: str) -> None:
    """Record a melody from a MIDI keyboard against a click, and save it.

    Come in on any beat. A rest of two bars, or Ctrl-C, ends the recording.
    """
    from descant_engine.music import Meter

    session = shell.session
    recording = session.sound.record(name, tempo, Meter.parse(meter), port)
    with closing(recording), suppress(KeyboardInterrupt):
        session.sound.require_audible()
        while not recording.over:
            notes = len(recording.take.presses)
            session.progress(f"Recording from {recording.port}; rest two bars to end", notes, 0)
            time.sleep(0.05)
    saved = recording.save().melody
    shell.reply(
        {"name": saved.name, "notes": len(saved), "key": str(saved.key)},
        lambda: f"Saved {saved.name}: {len(saved)} notes in {saved.key}.",
    )


@descant.command()
@click.option("--use", metavar="OUTPUT", help="Remember an output: any part of its name will do.")
@click.option("--instrument", help=f"Remember a General MIDI name or number, or '{OWN}' for none.")
@click.option("--tempo", metavar="BPM", help=f"Remember a tempo, or '{OWN}' for each piece's.")
@click.option(
    "--pattern",
    type=one_of(*PATTERNS, OWN),
    help=f"Remember how chords are played, or '{OWN}' for what suits each melody.",
)
@click.pass_obj
def ports(
    shell: Shell, use: str | None, instrument: str | None, tempo: str | None, pattern: str | None
) -> None:
    """List the outputs and MIDI inputs, and choose where the sound goes."""
    sound = shell.session.sound
    if use or instrument or tempo:
        sound.configure(
            use,
            None if instrument == OWN else instrument or sound.instrument,
            None if tempo == OWN else click.FLOAT(tempo or sound.tempo),
        )
    if pattern:
        sound.use_pattern(None if pattern == OWN else pattern)
    outputs = sound.outputs()
    inputs = [] if sound.midi_error else sound.inputs()
    facts = {
        "outputs": list(outputs),
        "inputs": inputs,
        "midi_error": sound.midi_error,
        "choice": sound.choice,
        "output": sound.where,
        "audible": sound.audible,
        "instrument": sound.instrument,
        "tempo": sound.tempo,
        "pattern": sound.pattern,
    }

    def plain() -> "RenderableType":
        from rich.console import Group

        from descant_sessions.sound import NO_SOUND

        rows = [("*" * (name == sound.choice), name, what) for name, what in outputs.items()]
        return Group(
            table(["", "Output", ""], rows),
            "",
            sound.midi_error or f"MIDI inputs: {', '.join(inputs) or 'none'}",
            f"Instrument: {sound.instrument or 'left as it is'}",
            f"Tempo: {sound.tempo:g}" if sound.tempo else "Tempo: each piece's own",
            f"Chords: {sound.pattern or 'as suits each melody'}",
            f"Sound goes to {sound.where}." if sound.audible else NO_SOUND,
        )

    shell.reply(facts, plain)

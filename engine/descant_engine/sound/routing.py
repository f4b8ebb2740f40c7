"""Choosing where the sound goes."""

from contextlib import suppress

from descant_engine.errors import DescantError
from descant_engine.sound import midi
from descant_engine.sound.output import Output, Silence
from descant_engine.sound.speaker import Speaker

CHOICES = {
    "auto": "a MIDI synthesiser if one is running, else the built-in piano",
    "built-in": "the built-in piano, through the sound card",
    "virtual": f"a MIDI port named {midi.VIRTUAL_NAME}, for a DAW to connect to",
}


def open_output(choice: str) -> Output:
    """One of CHOICES, or a MIDI port by any part of its name."""
    match choice.casefold():
        case "auto":
            return _best_output()
        case "built-in" | "builtin":
            return Speaker()
        case "virtual":
            return midi.MidiOutput(None)
    if not (names := midi.output_names()):
        raise DescantError(f"There is no MIDI output here, so none is named '{choice}'.")
    return midi.MidiOutput(midi.find_port(choice, names))


def _best_output() -> Output:
    """Any other port may have nothing behind it, so it comes last; a loopback never comes."""
    ports = [name for name in midi.output_names() if not midi.LOOPBACK.search(name)]
    for name in [*filter(midi.SYNTHESISER.search, ports), None, *ports]:
        with suppress(DescantError):
            return midi.MidiOutput(name) if name else Speaker()
    return Silence()

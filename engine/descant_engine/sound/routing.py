"""Choosing where the sound goes."""

from contextlib import suppress

from descant_engine.errors import DescantError
from descant_engine.sound import ports
from descant_engine.sound.destination import Output, Silence
from descant_engine.sound.speaker import Speaker

CHOICES = {
    "auto": "a MIDI synthesiser if one is running, else the built-in piano",
    "built-in": "the built-in piano, through the sound card",
    "virtual": f"a MIDI port named {ports.VIRTUAL_NAME}, for a DAW to connect to",
}


def open_output(choice: str) -> Output:
    """One of CHOICES, or a MIDI port by any part of its name."""
    match choice.casefold():
        case "auto":
            return _best_output()
        case "built-in" | "builtin":
            return Speaker()
        case "virtual":
            return ports.MidiOutput(None)
    if not (names := ports.output_names()):
        raise DescantError(f"There is no MIDI output here, so none is named '{choice}'.")
    return ports.MidiOutput(ports.find_port(choice, names))


def _best_output() -> Output:
    """Any other port may have nothing behind it, so it comes last; a loopback never comes."""
    names = []
    with suppress(DescantError):
        names = [name for name in ports.output_names() if not ports.LOOPBACK.search(name)]
    for name in [*filter(ports.SYNTHESISER.search, names), None, *names]:
        with suppress(DescantError):
            return ports.MidiOutput(name) if name else Speaker()
    return Silence()

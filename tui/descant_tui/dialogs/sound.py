"""Where the sound goes, on what instrument, and how fast."""

from collections.abc import Iterable

from descant_engine.sound.instruments import INSTRUMENTS
from descant_sessions.sound import Sound
from descant_tui.dialogs.form import Answers, Field, Form

UNCHANGED = "the receiver's own"


def sound_form(sound: Sound, outputs: Iterable[str]) -> Form[None]:
    instrument = sound.instrument or UNCHANGED
    tempo = Field(
        "tempo",
        "Tempo",
        f"{sound.tempo:g}" if sound.tempo else "",
        hint="Quarter notes a minute. Leave it empty for each piece's own.",
    )
    fields = [
        Field(
            "output",
            "Output",
            sound.choice,
            list(outputs),
            f"Now: {sound.where}. Auto prefers a MIDI synthesiser to the built-in piano;"
            " virtual opens a port for a DAW.",
        ),
        Field(
            "instrument",
            "Instrument",
            instrument,
            list(dict.fromkeys([UNCHANGED, *INSTRUMENTS, instrument])),
            "For MIDI outputs. Space lists them.",
        ),
        tempo,
    ]

    def apply(answers: Answers) -> None:
        chosen = None if answers["instrument"] == UNCHANGED else answers["instrument"]
        # Reopening a virtual port would drop the DAW's connection to it.
        stays = answers["output"] == sound.choice == "virtual"
        sound.configure(None if stays else answers["output"], chosen, tempo.number(answers))

    return Form("Sound", fields, apply)

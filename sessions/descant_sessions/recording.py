"""Recording a melody from a MIDI keyboard."""

from contextlib import ExitStack
from dataclasses import replace
from time import perf_counter
from typing import TYPE_CHECKING

from descant_engine.errors import DescantError
from descant_engine.inference import Choices, Reading, interpret
from descant_engine.music import Meter
from descant_engine.sound import ports
from descant_engine.sound.speaker import Speaker
from descant_engine.sound.take import KeyboardTake, click
from descant_sessions.melodies import Melodies
from descant_sessions.names import check_name

if TYPE_CHECKING:
    from descant_sessions.sound import Sound

NO_INPUT = "There is no MIDI input here. Connect a keyboard and try again."


class Recording:
    """Runs from when it is made until `save` or `close`. The player comes in on any beat."""

    def __init__(
        self,
        sound: "Sound",
        melodies: Melodies,
        name: str,
        tempo: float,
        meter: Meter,
        port: str | None,
    ) -> None:
        check_name(name)
        self._sound, self._melodies, self._name = sound, melodies, name
        if not (inputs := sound.inputs()):
            raise DescantError(NO_INPUT)
        self.port = ports.find_port(port, inputs) if port else inputs[0]
        self.take = KeyboardTake(meter, tempo)
        # A keyboard with no voice of its own is heard through the built-in piano.
        self._echo = isinstance(sound.output, Speaker)
        with ExitStack() as running:
            self._click = sound.play(click(meter, tempo), loop=True)
            self._origin = self._click.origin
            running.callback(self._click.stop)
            running.callback(ports.MidiInput(self.port, self._receive).close)
            self._running = running.pop_all()

    @property
    def place(self) -> float:
        """Quarter notes since the first click."""
        return self._place_at(perf_counter())

    @property
    def over(self) -> bool:
        """Whether the player has finished, or the click has failed."""
        return self.take.over(self.place) or not self._click.playing

    def save(self, choices: Choices | None = None) -> Reading:
        """Stop, quantise the take as a file would be, and keep it among the saved melodies."""
        place = self.place
        self.close()
        reading = interpret(self.take.score(self._name, place), choices)
        saved = self._melodies.save(reading.melody, {"recorded_from": self.port})
        return replace(reading, melody=saved)

    def close(self) -> None:
        self._running.close()

    def _place_at(self, time: float) -> float:
        return (time - self._origin) * self.take.tempo / 60

    def _receive(self, time: float, velocity: int, pitch: int) -> None:
        self.take.key(self._place_at(time), pitch, velocity)
        if velocity and self._echo:
            self._sound.audition(pitch)

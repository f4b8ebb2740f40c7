"""Recording a melody from a MIDI keyboard."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from time import perf_counter

from descant_engine.inference import Choices, Reading, interpret
from descant_engine.sound import Playback, ports
from descant_engine.sound.take import KeyboardTake
from descant_sessions.melodies import Melodies

NO_INPUT = "There is no MIDI input here. Connect a keyboard and try again."


class Recording:
    """Runs from when it is made until `save` or `close`. The player comes in on any beat."""

    def __init__(
        self,
        melodies: Melodies,
        name: str,
        port: str,
        take: KeyboardTake,
        start_click: Callable[[], Playback],
        echo: Callable[[int], None] | None,
    ) -> None:
        """`echo` sounds each key."""
        self._melodies, self._name, self.port, self.take = melodies, name, port, take
        self._echo, self._begun = echo, False
        with ExitStack() as running:
            # The port opens first, or a player who comes in at once would lose notes.
            running.callback(ports.MidiInput(self.port, self._receive).close)
            self._click = start_click()
            running.callback(self._click.stop)
            self._origin, self._begun = self._click.origin, True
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
        if not self._begun:
            return
        self.take.key(self._place_at(time), pitch, velocity)
        if velocity and self._echo:
            self._echo(pitch)

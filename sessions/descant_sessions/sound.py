"""Hearing music, and remembering how the user likes it played."""

import threading
from functools import partial
from pathlib import Path

from descant_engine.errors import DescantError, unknown
from descant_engine.formats.output import check_output, write_output
from descant_engine.harmony.chord_part import PATTERNS
from descant_engine.music import DEFAULT_TEMPO, Melody, Meter, Score
from descant_engine.progress import Progress
from descant_engine.sound import Output, Performance, Playback, perform, perform_score, ports
from descant_engine.sound.instruments import program
from descant_engine.sound.performance import check_tempo
from descant_engine.sound.routing import CHOICES, open_output
from descant_engine.sound.speaker import Speaker
from descant_engine.sound.synth import wav
from descant_engine.sound.take import KeyboardTake, click
from descant_sessions.melodies import Melodies
from descant_sessions.names import check_name
from descant_sessions.preferences import Preferences
from descant_sessions.recording import NO_INPUT, Recording

Music = str | Melody | Score | Performance

NO_SOUND = (
    "There is no MIDI output and no sound card here, so nothing can be heard."
    " Export a WAV or MIDI file instead."
)


class Sound:
    """One piece plays at a time. With nowhere to send it, it plays silently: see `audible`."""

    def __init__(self, preferences: Preferences, melodies: Melodies, progress: Progress) -> None:
        self._preferences, self._melodies, self._progress = preferences, melodies, progress
        self._lock = threading.RLock()
        self._output: Output | None = None
        self._audition: Playback | None = None
        self.playback: Playback | None = None
        """The latest piece played, which may have ended."""
        self.missing: str | None = None
        """The remembered output, while another stands in for it."""
        self.midi_error: str | None = None
        """Why `outputs` could not list the MIDI ports, the last time that it tried."""

    @property
    def output(self) -> Output:
        """Opened on first use, which takes a moment, and again after it has failed."""
        with self._lock:
            if self._output and not self._output.alive:
                self.stop()
                self._output.close()
                self._output = None
            if self._output is None:
                try:
                    self._output, self.missing = open_output(self.choice), None
                except DescantError:
                    self._output, self.missing = open_output("auto"), self.choice
            return self._output

    @property
    def where(self) -> str:
        return self.output.name + (f" ({self.missing} is missing)" if self.missing else "")

    @property
    def audible(self) -> bool:
        return self.output.audible

    @property
    def position(self) -> float | None:
        """The written place of whatever is playing. Cheap enough for every frame."""
        return self.playback.position if self.playback else None

    @property
    def choice(self) -> str:
        return str(self._preferences.get("output", "auto"))

    @property
    def instrument(self) -> str | None:
        """None leaves a MIDI receiver's own instrument alone."""
        instrument: str | None = self._preferences.get("instrument")
        return instrument

    @property
    def tempo(self) -> float | None:
        """None plays each piece at its own tempo."""
        tempo: float | None = self._preferences.get("tempo")
        return tempo

    @property
    def accompanied(self) -> bool:
        """Whether a melody's other parts or chords sound under it, unless a call says otherwise."""
        return bool(self._preferences.get("accompanied", True))

    @property
    def pattern(self) -> str | None:
        """How chords are played and exported. None takes the pattern that suits each melody."""
        pattern: str | None = self._preferences.get("pattern")
        return pattern

    def require_audible(self) -> None:
        if not self.audible:
            raise DescantError(NO_SOUND)

    def outputs(self) -> dict[str, str]:
        """Everything that `choose` takes, each with what it is."""
        try:
            names, self.midi_error = ports.output_names(), None
        except DescantError as error:
            names, self.midi_error = [], str(error)
        return CHOICES | dict.fromkeys(names, "MIDI port")

    def inputs(self) -> list[str]:
        """MIDI inputs, with any loopbacks last. It is an error if they cannot be listed."""
        return sorted(ports.input_names(), key=lambda name: bool(ports.LOOPBACK.search(name)))

    def choose(self, output: str, remember: bool = True) -> None:
        """Send sound to `auto`, `built-in`, `virtual`, or a MIDI port by any part of its name."""
        with self._lock:
            self.close()
            self._output, self.missing = open_output(output), None
            if remember:
                named = output.casefold() in (*CHOICES, "builtin")
                self._preferences.set("output", output.casefold() if named else self._output.name)

    def configure(self, output: str | None, instrument: str | None, tempo: float | None) -> None:
        """Remember the settings, or none if one is refused. With no `output`, that one stays."""
        if instrument is not None:
            program(instrument)
        if tempo is not None:
            check_tempo(tempo)
        if output:
            self.choose(output)
        self._preferences.set("instrument", instrument)
        self._preferences.set("tempo", tempo)

    def accompany(self, on: bool) -> None:
        """Remember whether a melody's other parts or chords sound under it, or are muted."""
        self._preferences.set("accompanied", on)

    def use_pattern(self, pattern: str | None) -> None:
        if pattern not in (None, *PATTERNS):
            raise unknown("pattern", str(pattern), PATTERNS)
        self._preferences.set("pattern", pattern)

    def performance(
        self,
        music: Music,
        tempo: float | None = None,
        accompanied: bool | None = None,
        pattern: str | None = None,
    ) -> Performance:
        """Music as `play` would play it. A performance is already timed, so it stays as it is."""
        if isinstance(music, Performance):
            return music
        tempo = self.tempo if tempo is None else tempo
        if isinstance(music, Score):
            return perform_score(music, tempo=tempo)
        accompanied = self.accompanied if accompanied is None else accompanied
        melody, pattern = self._melodies.find(music), pattern or self.pattern
        return perform(melody, tempo, accompanied=accompanied, pattern=pattern)

    def play(
        self,
        music: Music,
        start: float | None = None,
        end: float | None = None,
        *,
        loop: bool = False,
        tempo: float | None = None,
        instrument: str | None = None,
        accompanied: bool | None = None,
    ) -> Playback:
        """Start playing, and return at once. `start` and `end` are written places in quarter notes.

        With an `end`, that stretch is played as written. Without, the repeats ahead are taken.
        """
        performance = self.performance(music, tempo, accompanied).between(start, end)
        with self._lock:
            output = self._ready(instrument)
            self.stop()
            self.playback = Playback(output, performance, loop)
            return self.playback

    def audition(self, pitch: int, seconds: float = 0.5) -> None:
        """Sound one note, over whatever is playing."""
        with self._lock:
            output = self._ready()
            if self._audition:
                self._audition.stop()
            self._audition = Playback(output, Performance.of_note(pitch, seconds))

    def stop(self) -> None:
        for playback in (self.playback, self._audition):
            if playback:
                playback.stop()

    def record(
        self,
        name: str = "recording",
        tempo: float = DEFAULT_TEMPO,
        meter: Meter | None = None,
        port: str | None = None,
    ) -> Recording:
        """Start a click and listen to a MIDI input: by default, the first that is a device."""
        check_name(name)
        if not (inputs := self.inputs()):
            raise DescantError(NO_INPUT)
        port, meter = ports.find_port(port, inputs) if port else inputs[0], meter or Meter()
        take = KeyboardTake(meter, tempo)
        # A keyboard with no voice of its own is heard through the built-in piano.
        echo = self.audition if isinstance(self.output, Speaker) else None
        start_click = partial(self.play, click(meter, tempo), loop=True)
        return Recording(self._melodies, name, port, take, start_click, echo)

    def write_wav(
        self, music: Music, path: Path, force: bool = False, accompanied: bool | None = None
    ) -> None:
        """Save music as the built-in piano plays it."""
        check_output(path, force)
        performance = self.performance(music, accompanied=accompanied)
        write_output(path, wav(performance, self._progress), force)

    def close(self) -> None:
        with self._lock:
            self.stop()
            if self._output:
                self._output.close()
            self._output = self.playback = self._audition = None

    def _ready(self, instrument: str | None = None) -> Output:
        output, instrument = self.output, instrument or self.instrument
        wanted = program(instrument) if instrument else None
        if isinstance(output, ports.MidiOutput):
            output.program = wanted
        return output

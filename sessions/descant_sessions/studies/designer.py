"""The ways to make a study."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from descant_engine.compose.settings import fresh_seed
from descant_engine.errors import DescantError
from descant_engine.music import Melody
from descant_engine.progress import Progress
from descant_engine.sound.performance import check_tempo
from descant_engine.study.protocol import (
    PAPER_SYSTEMS,
    TEMPO,
    Protocol,
    Stimulus,
    scales,
    style_of,
    unaccompanied,
)
from descant_engine.study.ratings import MOST_STIMULI, ORIGINAL
from descant_sessions.corpora import Corpora
from descant_sessions.melodies import Melodies
from descant_sessions.preferences import Preferences
from descant_sessions.studies.stored_studies import StoredStudies
from descant_sessions.studies.study import Kind, Study, blinded, unused
from descant_sessions.studies.taste import Taste

if TYPE_CHECKING:
    from descant_sessions.models import Models

References = Sequence[str | Melody]


class Designer:
    """`corpus` is what a study's descriptors go by. With `accompany`, melodies keep their chords,
    which systems may follow and judges hear.
    """

    def __init__(
        self,
        studies: StoredStudies,
        melodies: Melodies,
        corpora: Corpora,
        models: Callable[[], "Models"],
        taste: Taste,
        preferences: Preferences,
        progress: Progress,
    ) -> None:
        self._studies, self._melodies, self._corpora = studies, melodies, corpora
        self._models, self._taste = models, taste
        self._preferences, self._progress = preferences, progress

    def build(
        self,
        name: str,
        corpus: str = "chorales",
        systems: Sequence[str] = PAPER_SYSTEMS,
        bases: int | References = 7,
        practice: int | References = 2,
        protocol: Protocol | None = None,
        *,
        iterations: int | None = None,
        tempo: float = TEMPO,
        seed: int | None = None,
        accompany: bool = False,
    ) -> Study:
        """The paper's design: each base, and a melody composed on it by each system or model.

        A number of bases or practice items is drawn from the middle of the corpus's range of
        information content.
        """
        from descant_sessions.studies.building import crossed

        self._check(name, tempo, (len(systems) + 1) * _count(bases))
        seed, random = _seeded(seed)
        avoid = [] if isinstance(practice, int) else self._choose(practice, corpus, [], random)
        chosen = [_tested(base, accompany) for base in self._choose(bases, corpus, avoid, random)]
        if len({base.name for base in chosen}) < len(chosen):
            raise DescantError("Two of the bases have the same name.")
        warm_up = avoid or self._choose(practice, corpus, chosen, random)
        stimuli = crossed(
            self._corpora,
            self._models(),
            corpus,
            systems,
            chosen,
            iterations,
            random,
            self._progress,
        )
        protocol = protocol or Protocol(scales(style=style_of(corpus)))
        origin = {"corpus": corpus, "seed": seed, "iterations": iterations}
        return self._freeze(name, "study", stimuli, warm_up, protocol, tempo, origin, accompany)

    def create(
        self,
        name: str,
        melodies: References = (),
        corpus: str = "chorales",
        practice: int | References = 0,
        protocol: Protocol | None = None,
        *,
        groups: Mapping[str, References] | None = None,
        tempo: float = TEMPO,
        seed: int | None = None,
        accompany: bool = False,
    ) -> Study:
        """A study of any melodies. Those in `groups` are compared under their group's name."""
        stimuli = self._labelled(melodies)
        for system, members in (groups or {}).items():
            stimuli += [replace(each, system=system) for each in self._labelled(members)]
        self._check(name, tempo, len(stimuli))
        seed, random = _seeded(seed)
        warm_up = self._choose(practice, corpus, [each.melody for each in stimuli], random)
        origin = {"corpus": corpus, "seed": seed}
        return self._freeze(name, "study", stimuli, warm_up, protocol, tempo, origin, accompany)

    def blind_round(self, melodies: References, corpus: str = "chorales") -> Study:
        """A quick study for the composer alone, with one scale and no other questions."""
        stimuli = self._labelled(melodies)
        name = unused("round", self._studies.names())
        self._check(name, TEMPO, len(stimuli))
        protocol = Protocol(recognition=False, questionnaire=False)
        tempo = self._preferences.get("tempo") or stimuli[0].melody.tempo
        origin = {"corpus": corpus, "seed": _seeded(None)[0]}
        return self._freeze(name, "round", stimuli, [], protocol, tempo, origin)

    def _labelled(self, references: References) -> list[Stimulus]:
        """Each melody under these names, with the system and base that the session knows for it."""
        melodies, stimuli = self._melodies, []
        saved, corpora = set(melodies.names()), self._corpora.names()
        for reference in references:
            if isinstance(reference, Melody):
                found = [reference]
            else:
                found = [reading.melody for reading in melodies.read(reference)]
            for melody in found:
                system = base = ""
                if melody.name in saved and melodies.find(melody.name).same_notes(melody):
                    origin = melodies.origin(melody.name)
                    system, base = (
                        origin.get("model", ""),
                        (origin.get("base") or "").split("/")[-1],
                    )
                elif isinstance(reference, str) and reference.partition("/")[0] in corpora:
                    system, base = ORIGINAL, melody.name
                stimuli.append(Stimulus(melody, melody.name, system, base))
        return stimuli

    def _check(self, name: str, tempo: float, stimuli: int) -> None:
        self._studies.check_free(name)
        check_tempo(tempo)
        if not 2 <= stimuli <= MOST_STIMULI:
            raise DescantError(f"A study needs from 2 to {MOST_STIMULI:,} melodies.")

    def _choose(
        self,
        wanted: int | References,
        corpus: str,
        avoid: list[Melody],
        random: np.random.Generator,
    ) -> list[Melody]:
        from descant_sessions.studies.building import middling

        if isinstance(wanted, int):
            return middling(self._corpora, self._models(), corpus, wanted, avoid, random)
        return [self._melodies.find(melody) for melody in wanted]

    def _freeze(
        self,
        name: str,
        kind: Kind,
        stimuli: list[Stimulus],
        practice: list[Melody],
        protocol: Protocol | None,
        tempo: float,
        origin: dict[str, Any],
        accompany: bool = False,
    ) -> Study:
        for melody in practice:
            if any(melody.same_notes(stimulus.melody) for stimulus in stimuli):
                raise DescantError(f"'{melody.name}' cannot be both practice and part of the test.")
        stimuli = [replace(each, melody=_tested(each.melody, accompany)) for each in stimuli]
        practice = practice if accompany else [*map(unaccompanied, practice)]
        stimuli = [*stimuli, *(Stimulus(melody, melody.name, practice=True) for melody in practice)]
        frozen = blinded(stimuli, tempo, np.random.default_rng(origin["seed"]))
        norms = self._taste.norms(origin["corpus"])
        return self._studies.add(Study(name, kind, protocol or Protocol(), frozen, norms, origin))


def _tested(melody: Melody, accompany: bool) -> Melody:
    if not accompany:
        return unaccompanied(melody)
    if not any(chord.tones for _, chord in melody.timeline.chords):
        raise DescantError(
            f"'{melody.name}' has no chords. In an accompanied study every melody needs them,"
            " or judges could tell which is which. Harmonise it first."
        )
    return replace(melody, accompaniment=None)


def _count(wanted: int | References) -> int:
    return wanted if isinstance(wanted, int) else len(wanted)


def _seeded(seed: int | None) -> tuple[int, np.random.Generator]:
    seed = fresh_seed(seed)
    return seed, np.random.default_rng(seed)

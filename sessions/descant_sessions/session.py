"""The one way in, for the shell, the REPL, the app and Python alike."""

import os
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Self

from platformdirs import user_data_path

from descant_engine.formats.arranging import arranged
from descant_engine.music import Melody, Score
from descant_engine.paths import located
from descant_engine.progress import Progress, silently
from descant_sessions.accompaniments import Accompaniments
from descant_sessions.corpora import Corpora
from descant_sessions.melodies import Melodies
from descant_sessions.preferences import Preferences
from descant_sessions.saved import SavedMelodies
from descant_sessions.store import Store

if TYPE_CHECKING:
    from descant_sessions.composer import Composer
    from descant_sessions.harmony import Harmony
    from descant_sessions.models import Models
    from descant_sessions.reproduction import Reproduction
    from descant_sessions.sound import Sound
    from descant_sessions.studies import Studies
    from descant_sessions.studies.taste import Taste
    from descant_sessions.studio import Studio
    from descant_sessions.voices import Voices


class Session:
    """A session file and the actions on it, grouped by subject. Safe to share between threads.

    Long actions report to `progress`. Subjects that need heavy libraries load on first use,
    and one that only sometimes needs another is given a function that fetches it.
    """

    def __init__(self, path: Path | str | None = None, progress: Progress = silently) -> None:
        default = os.environ.get("DESCANT_SESSION") or user_data_path("descant") / "session.db"
        self.path = located(path or default)
        self.progress = progress
        self.store = Store(self.path)
        self.preferences = Preferences(self.store)
        self._accompaniments = Accompaniments(self.store)
        self.corpora = Corpora(self.store, self._accompaniments, self._report)
        self._saved = SavedMelodies(self.store, self._accompaniments, self.corpora)
        self.melodies = Melodies(self._saved, self.corpora, self._arrange, self._report)
        if self.store.found_version == 1:
            from descant_sessions.other_parts import restore_other_parts

            restore_other_parts(self.store, self._accompaniments, self._saved, self.melodies)

    @cached_property
    def models(self) -> "Models":
        from descant_sessions.models import Models
        from descant_sessions.stored_models import StoredModels

        stored = StoredModels(self.store)
        return Models(stored, self.corpora, self.melodies, self._saved, self._report)

    @cached_property
    def composer(self) -> "Composer":
        from descant_sessions.composer import Composer

        return Composer(
            self.store,
            self.melodies,
            self._saved,
            self.models,
            lambda *asked: self._taste.steering(*asked),
            self._report,
        )

    @cached_property
    def harmony(self) -> "Harmony":
        from descant_sessions.harmonisers import Harmonisers
        from descant_sessions.harmony import Harmony
        from descant_sessions.stored_models import StoredModels

        harmonisers = Harmonisers(
            StoredModels(self.store), lambda melody: self.models.suited(melody), self._report
        )
        return Harmony(self.store, self.melodies, self._saved, harmonisers, self._report)

    @cached_property
    def sound(self) -> "Sound":
        from descant_sessions.sound import Sound

        return Sound(self.preferences, self.melodies, self._report)

    @cached_property
    def voices(self) -> "Voices":
        from descant_sessions.voices import Voices

        return Voices(self.store, self.melodies, self.preferences)

    @cached_property
    def studies(self) -> "Studies":
        from descant_sessions.studies import Studies
        from descant_sessions.studies.designer import Designer
        from descant_sessions.studies.stored_studies import StoredStudies

        designer = Designer(
            StoredStudies(self.store),
            self.melodies,
            self.corpora,
            lambda: self.models,
            self._taste,
            self.preferences,
            self._report,
        )
        return Studies(
            self.store, designer, self._taste, lambda music: self.sound.play(music), self._report
        )

    @cached_property
    def studio(self) -> "Studio":
        from descant_sessions.studio import Studio

        return Studio(
            self.store,
            self._accompaniments,
            self._saved,
            self.melodies,
            lambda: self.models,
            lambda: self.composer,
            lambda: self.harmony,
            lambda: self._taste,
            self._report,
        )

    @cached_property
    def _taste(self) -> "Taste":
        from descant_sessions.quick_ratings import QuickRatings
        from descant_sessions.stored_models import StoredModels
        from descant_sessions.studies.enrolments import Enrolments
        from descant_sessions.studies.stored_studies import StoredStudies
        from descant_sessions.studies.taste import Taste

        store = self.store
        ratings = QuickRatings(store), StoredStudies(store), Enrolments(store)
        return Taste(self.melodies, self.corpora, StoredModels(store), *ratings)

    def reproduce(self, seed: int = 0) -> "Reproduction":
        """The paper's Tables 1 and 5, and each system's melodies on its seven bases."""
        from descant_sessions.reproduction import reproduce

        return reproduce(self.store, self.melodies, self.models, self.composer, seed)

    def _arrange(
        self, melody: Melody, suffix: str, accompany: str | None, pattern: str | None
    ) -> Score:
        """A part made from chords needs some chords, and is played as the user hears it."""
        if accompany == "chords":
            melody, pattern = self.harmony.with_some_chords(melody), pattern or self.sound.pattern
        return arranged(melody, suffix, accompany, pattern)

    def _report(self, task: str, done: int, total: int) -> None:
        """`progress` may be replaced after the subjects are made."""
        self.progress(task, done, total)

    def close(self) -> None:
        if "sound" in vars(self):
            self.sound.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()

"""`session.studies`: running a study, moving it between laptops, and getting its results out."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError, unknown
from descant_engine.formats.output import check_output, write_output
from descant_engine.paths import located
from descant_engine.progress import Progress
from descant_engine.study.answer_sheet import answer_sheet
from descant_engine.study.descriptors import PAPER_WEIGHTS
from descant_engine.study.sheets import read_ratings
from descant_sessions.store import Store
from descant_sessions.studies import exchange, results
from descant_sessions.studies.designer import Designer
from descant_sessions.studies.enrolments import Enrolments, JudgeEntry
from descant_sessions.studies.room import Room
from descant_sessions.studies.simulation import simulate
from descant_sessions.studies.sitting import Player, Sitting
from descant_sessions.studies.stored_studies import StoredStudies
from descant_sessions.studies.study import Kind, Study
from descant_sessions.studies.taste import Taste

if TYPE_CHECKING:
    from descant_engine.study.analysis import Analysis


class StudyEntry(NamedTuple):
    name: str
    kind: Kind
    melodies: int
    judges: int
    rated: int
    """1 once there is a rating to analyse."""


class Studies:
    def __init__(
        self, store: Store, designer: Designer, taste: Taste, play: Player, progress: Progress
    ) -> None:
        self._store, self._play, self._progress = store, play, progress
        self._studies, self._enrolments = (stored := StoredStudies(store)), Enrolments(store)
        self.names, self.get, self.check_free = stored.names, stored.get, stored.check_free
        self.build, self.create = designer.build, designer.create
        self.blind_round, self.last_rated = designer.blind_round, self._enrolments.last_rated
        self.rate, self.rating, self.rank = taste.rate, taste.rating, taste.rank
        self.appraise, self.steering = taste.appraise, taste.steering
        self.norms, self.predictor = taste.norms, taste.predictor

    def entries(self) -> list[StudyEntry]:
        """The newest first."""
        tally = self._enrolments.tally
        return [
            StudyEntry(row["name"], row["kind"], row["tests"], *tally(row["id"], row["practice"]))
            for row in self._studies.summaries()
        ]

    def judges(self, name: str) -> list[JudgeEntry]:
        return self._enrolments.judges(self.get(name))

    def delete(self, name: str, judge: str | None = None) -> None:
        """Delete a study with its ratings, or only one judge's."""
        if judge is None:
            self._studies.delete(self.get(name))
        else:
            self._enrolments.delete(self.get(name), judge)

    def sit(self, name: str, judge: str, group: str | None = None) -> Sitting:
        """Begin or resume a judge's sitting. `group` assigns a counterbalanced order."""
        study = self._for_people(name)
        enrolment = self._enrolments.enrol(study, judge, group, np.random.default_rng())
        return Sitting(self._enrolments, self._play, study, enrolment)

    def room(self, name: str) -> Room:
        """The judges who hear a study together, and whose ratings one person enters."""
        return Room(self._store, self._enrolments, self._play, self._for_people(name))

    def write_answer_sheet(self, name: str, path: Path, force: bool = False) -> None:
        """Write the page that each judge in a room fills in, as HTML to print."""
        if path.suffix.lower() not in (".html", ".htm"):
            raise DescantError(
                "An answer sheet is a page to print from a browser: end it in .html."
            )
        study = self._for_people(name)
        counts = len(study.tests), len(study.practice)
        write_output(path, answer_sheet(name, study.protocol, *counts), force)

    def simulate(
        self, name: str, judges: int = 16, weights: Floats = PAPER_WEIGHTS, seed: int | None = None
    ) -> Study:
        """A synthetic copy of a study, whose judges rate by `weights` with noise."""
        with self._store.write():
            return simulate(self._studies, self._enrolments, self.get(name), judges, weights, seed)

    def share(self, name: str, path: Path, force: bool = False) -> None:
        """Write a study file for judges elsewhere. It holds no origins and no ratings."""
        write_output(path, exchange.study_file(self._for_people(name)), force)

    def open(self, source: str | Path) -> Study:
        """A study to rate: by its name, or the session's copy of the one in a study file."""
        if source not in self.names() and _is_path(source):
            with self._store.write():
                return exchange.open_study_file(self._studies, located(source))
        return self._for_people(str(source))

    def hand_in(self, name: str, path: Path, force: bool = False) -> None:
        """Write the ratings made here to a file that `merge` reads."""
        write_output(path, exchange.ratings_file(self._enrolments, self._for_people(name)), force)

    def merge(self, paths: Sequence[Path]) -> exchange.Merged:
        """Add the ratings of all these files, or of none if one is refused."""
        merged = exchange.Merged()
        with self._store.write():
            for path in paths:
                exchange.merge(self._studies, self._enrolments, path, merged)
        return merged

    def export_ratings(self, name: str, path: Path, force: bool = False) -> None:
        write_output(path, results.ratings_sheet(self._enrolments, self.get(name)), force)

    def export_stimuli(
        self, name: str, folder: Path, form: str = "midi", force: bool = False
    ) -> list[Path]:
        """Write each stimulus as judges hear it, under its blind name."""
        from descant_sessions.studies.recordings import RECORDERS

        if form not in RECORDERS:
            raise unknown("format", form, RECORDERS)
        study, (suffix, record) = self.get(name), RECORDERS[form]
        paths = {code: folder / (code + suffix) for code in study.stimuli}
        for path in paths.values():
            check_output(path, force)
        for done, (code, path) in enumerate(paths.items()):
            self._progress("Writing the stimuli", done, len(paths))
            write_output(path, record(study.stimuli[code]), force)
        return [*paths.values()]

    def analyse(
        self,
        source: str | Path,
        descriptors: Path | None = None,
        scale: str | None = None,
        wilcoxon: str = "signed-rank",
        synthetic: bool = False,
    ) -> "Analysis":
        """Analyse a study by its name, or a CSV file of ratings, which `synthetic` can mark."""
        from descant_engine.study.analysis import Analysis

        if source not in self.names() and _is_path(source):
            path = located(source)
            title, data = path.name, read_ratings(path, descriptors, scale, synthetic)
        else:
            study = self.get(str(source))
            if descriptors or (synthetic and study.kind != "synthetic"):
                raise DescantError(
                    "--descriptors and --synthetic are for a CSV file. A study knows its own."
                )
            title, data = study.name, results.study_ratings(self._enrolments, study, scale)
        return Analysis(*data, wilcoxon, f"{title}: {scale}" if scale else title)

    def write_report(self, analysis: "Analysis", path: Path, force: bool = False) -> None:
        """Write an analysis as one self-contained HTML page."""
        from descant_engine.study.report import report

        write_output(path, report(analysis), force)

    def _for_people(self, name: str) -> Study:
        study = self.get(name)
        if study.kind == "synthetic":
            raise DescantError(f"'{name}' is synthetic, and is kept apart from people's ratings.")
        return study


def _is_path(source: str | Path) -> bool:
    path = Path(source)
    return isinstance(source, Path) or path.suffix.lower() in (".csv", ".json") or path.is_file()

"""`session.studies`: running a study, moving it between laptops, and getting its results out."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError, unknown
from descant_engine.formats.output import check_output, write_output
from descant_engine.study.descriptors import PAPER_WEIGHTS
from descant_engine.study.protocol import COMMENT
from descant_engine.study.sheets import read_ratings
from descant_sessions.studies import exchange, results
from descant_sessions.studies.designer import Designer
from descant_sessions.studies.simulation import simulate
from descant_sessions.studies.sitting import Sitting, enrol
from descant_sessions.studies.study import Kind, Study, check_free, load, names

if TYPE_CHECKING:
    from descant_engine.study.analysis import Analysis


class StudyEntry(NamedTuple):
    name: str
    kind: Kind
    melodies: int
    judges: int
    rated: int
    """1 once there is a rating to analyse."""


class JudgeEntry(NamedTuple):
    judge: str
    order_group: str
    rated: int
    """Trials finished, not counting practice."""


class Studies(Designer):
    def names(self) -> list[str]:
        return names(self._store)

    def check_free(self, name: str) -> None:
        check_free(self._store, name)

    def entries(self) -> list[StudyEntry]:
        """The newest first."""
        rows = self._store.rows(
            "select name, kind,"
            " (select count(*) from stimuli where study = t.id and not practice) as melodies,"
            " (select count(*) from sittings where study = t.id) as judges,"
            " exists (select 1 from sittings s join answers on sitting = s.id where study = t.id"
            " and trial >= (select sum(practice) from stimuli where study = t.id)) as rated"
            " from studies t order by id desc"
        )
        return [StudyEntry(**row) for row in rows]

    def get(self, name: str) -> Study:
        return load(self._store, name)

    def judges(self, name: str) -> list[JudgeEntry]:
        study = self.get(name)
        rows = self._store.rows(
            "select judge, order_group, (select count(*) from answers"
            " where sitting = s.id and question = ? and trial >= ?) as rated"
            " from sittings s where study = ? order by id",
            COMMENT,
            len(study.practice),
            study.id,
        )
        return [JudgeEntry(**row) for row in rows]

    def delete(self, name: str, judge: str | None = None) -> None:
        """Delete a study with its ratings, or only one judge's."""
        with self._store.write() as db:
            study = self.get(name)
            if judge is None:
                db.execute("delete from studies where id = ?", [study.id])
            elif judge in (judges := [entry.judge for entry in self.judges(name)]):
                db.execute("delete from sittings where study = ? and judge = ?", [study.id, judge])
            else:
                raise unknown("judge", judge, judges)

    def sit(self, name: str, judge: str, group: str | None = None) -> Sitting:
        """Begin or resume a judge's sitting. `group` assigns a counterbalanced order."""
        study = self._for_people(name)
        row = enrol(self._store, study, judge, group, np.random.default_rng())
        return Sitting(self._session, study, row)

    def simulate(
        self, name: str, judges: int = 16, weights: Floats = PAPER_WEIGHTS, seed: int | None = None
    ) -> Study:
        """A synthetic copy of a study, whose judges rate by `weights` with noise."""
        return simulate(self._store, self.get(name), judges, weights, seed)

    def share(self, name: str, path: Path, force: bool = False) -> None:
        """Write a study file for judges elsewhere. It holds no origins and no ratings."""
        write_output(path, exchange.study_file(self._for_people(name)), force)

    def open(self, source: str | Path) -> Study:
        """A study to rate: by its name, or the session's copy of the one in a study file."""
        if source not in self.names() and _is_path(source):
            return exchange.open_study_file(self._store, Path(source).expanduser())
        return self._for_people(str(source))

    def hand_in(self, name: str, path: Path, force: bool = False) -> None:
        """Write the ratings made here to a file that `merge` reads."""
        write_output(path, exchange.ratings_file(self._store, self._for_people(name)), force)

    def merge(self, paths: Sequence[Path]) -> exchange.Merged:
        """Add the ratings of all these files, or of none if one is refused."""
        merged = exchange.Merged()
        with self._store.write():
            for path in paths:
                exchange.merge(self._store, path, merged)
        return merged

    def export_ratings(self, name: str, path: Path, force: bool = False) -> None:
        write_output(path, results.ratings_sheet(self._store, self.get(name)), force)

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
            self._session.progress("Writing the stimuli", done, len(paths))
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
            path = Path(source).expanduser()
            title, data = path.name, read_ratings(path, descriptors, scale, synthetic)
        else:
            study = self.get(str(source))
            if descriptors or (synthetic and study.kind != "synthetic"):
                raise DescantError(
                    "--descriptors and --synthetic are for a CSV file. A study knows its own."
                )
            title, data = study.name, results.study_ratings(self._store, study, scale)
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

"""The session's studies, and what their maker does with them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual import getters
from textual.binding import Binding, BindingType
from textual.message import Message

from descant_engine.study.protocol import (
    FURTHER_SCALES,
    ORDERS,
    PAPER_SYSTEMS,
    Protocol,
    parse_bases,
    scales,
    style_of,
)
from descant_sessions.studies import Study
from descant_sessions.studies.study import unused
from descant_tui.dialogs import Answers, Confirm, Field, FilePicker, Form, ask_where
from descant_tui.widgets.rows import Rows

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

KINDS = {"round": "blind round", "copy": "from a study file", "synthetic": "synthetic ratings"}


class StudyList(Rows):
    HELP = """
    **Studies.** A new study follows the paper's design: some base melodies, and a melody composed
    on each by each system. For a study of melodies of your own, type `:study create`.

    Judges rate here one at a time, together in a room, or on their own laptops from a study
    file, whose ratings you then merge.
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Rate", tooltip="Hand the screen to a judge"),
        Binding("r", "room", "Room", tooltip="Play it to a room, and type everyone's ratings"),
        Binding("n", "new", "New", tooltip="Build a study"),
        Binding("p", "sheet", "Print", tooltip="Write an answer sheet to print"),
        Binding("s", "share", "Share", tooltip="Write a study file for judges elsewhere"),
        Binding("m", "merge", "Merge", tooltip="Add the ratings that a judge sent back"),
        Binding("o", "open", "Open", tooltip="Open a study file, to judge it"),
        Binding("d", "delete", "Delete", tooltip="Delete the study and its ratings"),
    ]

    class RoomWanted(Message):
        pass

    if TYPE_CHECKING:
        app = getters.app(DescantApp)

    def __init__(self) -> None:
        empty = "No studies yet. Press n to build one, or o to open a study file."
        super().__init__("Study", ">Melodies", ">Judges", "", empty=empty, classes="pane")
        self.border_title = "Studies"

    def reload(self, at: str | None = None) -> None:
        rows = [
            (name, str(melodies), str(judges), KINDS.get(kind, ""))
            for name, kind, melodies, judges, _ in self.app.session.studies.entries()
        ]
        self.show(rows, at)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.rows) or action not in (
            "choose",
            "room",
            "sheet",
            "share",
            "merge",
            "delete",
        )

    def action_new(self) -> None:
        session = self.app.session
        fields = [
            Field("name", "Name", unused("study", session.studies.names())),
            Field("corpus", "Corpus", "chorales", session.corpora.names()),
            Field("systems", "Systems", " ".join(PAPER_SYSTEMS), hint="A to E, or other models."),
            Field(
                "bases", "Bases", "7", hint="How many to draw, or 'paper' for the paper's seven."
            ),
            Field(
                "order",
                "Order",
                choices=ORDERS,
                hint="Fresh for each judge, or one and its reverse.",
            ),
            Field("practice", "Practise first", True),
            *(
                Field(name, f"Rate {name} too", False, hint=asks)
                for name, asks in FURTHER_SCALES.items()
            ),
            Field("recognition", "Ask if recognised", True),
            Field("questionnaire", "Questionnaire", True),
            Field("accompany", "Play the chords", False, hint="Systems may follow them too."),
        ]

        def read(got: Answers) -> Callable[[], tuple[Study, str]]:
            session.studies.check_free(got["name"])
            systems = [
                session.models.entry(s).name for s in got["systems"].replace(",", " ").split()
            ]
            asked = scales(filter(got.get, FURTHER_SCALES), style_of(got["corpus"]))
            protocol = Protocol(asked, got["order"], got["recognition"], got["questionnaire"])
            design = got["corpus"], systems, parse_bases(got["bases"]), 2 * got["practice"]

            def build() -> tuple[Study, str]:
                from descant_engine.study.power import sensitivity

                made = session.studies.build(
                    got["name"], *design, protocol, accompany=got["accompany"]
                )
                return made, sensitivity(made.detectable())

            return build

        def built(made: tuple[Study, str]) -> None:
            self._arrived(made[0])
            if not self.app.locked:
                self.app.notify(made[1], timeout=15)

        self.app.ask(
            Form("New study", fields, read),
            lambda build: self.app.run_task("Building the study", build, built),
        )

    def action_open(self) -> None:
        studies = self.app.session.studies
        picker = FilePicker("Open a study file", [".json"])
        self.app.ask(picker, lambda path: self._arrived(studies.open(path)))

    def action_share(self) -> None:
        name = str(self.current)

        def share(path: Path, force: bool) -> None:
            self.app.session.studies.share(name, path, force)
            self.app.notify(f"Wrote {path.name}. Judges open it with 'descant rate {path.name}'.")

        ask_where(self.app, "Write a study file", f"{name}.json", share)

    def action_room(self) -> None:
        self.post_message(self.RoomWanted())

    def action_sheet(self) -> None:
        name = str(self.current)

        def write(path: Path, force: bool) -> None:
            self.app.session.studies.write_answer_sheet(name, path, force)
            self.app.notify(f"Wrote {path}. Print a copy for each judge from a browser.")

        ask_where(self.app, "Write an answer sheet", f"{name}-sheet.html", write)

    def action_merge(self) -> None:
        def merge(path: Path) -> None:
            self.app.notify(str(self.app.session.studies.merge([path])))
            self.reload()

        self.app.ask(FilePicker("Merge a judge's ratings", [".json"]), merge)

    def action_delete(self) -> None:
        name = str(self.current)

        def delete(_: bool) -> None:
            self.app.session.studies.delete(name)
            self.reload()

        self.app.ask(Confirm(f"Delete '{name}' and all of its ratings, for good?"), delete)

    def _arrived(self, study: Study) -> None:
        self.reload(study.name)
        if study.caveat and not self.app.locked:
            self.app.notify(study.caveat, severity="warning", timeout=12)

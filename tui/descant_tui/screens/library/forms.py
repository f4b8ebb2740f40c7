"""What the Library asks before it imports or trains, and what it reports afterwards."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill

from descant_engine.errors import DescantError
from descant_engine.inference import Choices
from descant_engine.model.systems import DEFAULT, MEMORIES, RHYTHMS, SYSTEMS, System
from descant_engine.wording import counted
from descant_sessions.corpora import Addition
from descant_sessions.names import check_name
from descant_tui.commands.readings import in_brief, in_full
from descant_tui.dialogs import Answers, Field, Form, Report

OWN_LIST, AS_IS = "the viewpoints below", "the system's own"
LISTED = 300


def import_form(path: Path, corpus: str) -> Form[tuple[str, Choices]]:
    guess = "If this is empty, Descant takes it from each file or works it out."
    part = Field("part", "Part", hint=f"Which part is the tune, from 1. {guess}")
    others = [
        Field("key", "Key", hint=f"Such as F# minor or E dorian. {guess}"),
        Field("meter", "Metre", hint=f"Such as 6/8. {guess}"),
        Field("grid", "Grid", hint=f"Round to 1/16, say, or 1/8,1/12 for triplets. {guess}"),
        Field("pickup", "Pickup", hint=f"In quarter notes; 0 for none. {guess}"),
        Field("phrase_ends", "Phrase ends", hint=f"Notes, such as 8,16. {guess}"),
    ]

    def read(answers: Answers) -> tuple[str, Choices]:
        check_name(answers["corpus"])
        written = {field.name: answers[field.name] or None for field in others}
        return answers["corpus"], Choices.parse(part=part.count(answers), **written)

    name = Field("corpus", "Corpus", corpus, hint="A new corpus, or one of yours to add to.")
    return Form(f"Import {path.name}", [name, part, *others], read)


class ImportReport(Report):
    """Its tables scroll sideways, since wrapping would scramble them."""

    DEFAULT_CSS = "ImportReport VerticalScroll { overflow-x: auto; & > Static { width: auto; } }"

    def __init__(self, addition: Addition) -> None:
        super().__init__("Import report", _report(addition))


def _report(addition: Addition) -> str:
    readings = [reading for outcome in addition.read for reading in outcome.readings]
    lines = [f"Added {counted(len(readings), 'melody', 'melodies')} to {addition.corpus}."]
    if addition.replaced:
        lines.append(f"{addition.replaced:,} replaced an earlier reading of the same file.")
    if addition.ignored:
        lines.append(f"Left out {counted(len(addition.ignored), 'file')} of other kinds.")
    lines += [fill(f"✗ {one.path.name}: {one.failure}", 72) for one in addition.failed]
    lines += ["To correct a reading, import its file again and fill in the form.", ""]
    lines.append(in_full(readings[0]) if len(readings) == 1 else in_brief(readings[:LISTED]))
    if len(readings) > LISTED:
        lines.append(f"And {len(readings) - LISTED:,} more. ':show FILE' reports on any file.")
    return "\n".join(lines)


def train_form(
    corpora: Sequence[str], corpus: str, taken: Sequence[str]
) -> Form[tuple[str, str, System]]:
    order = Field("order", "Order bound", hint="The longest context, in notes. Empty for no bound.")
    fields = [
        Field("name", "Name", hint="Leave it empty for the corpus and system, such as folk-D."),
        Field("corpus", "Corpus", corpus, corpora, "What the model learns from."),
        Field(
            "system",
            "System",
            DEFAULT,
            [*SYSTEMS, OWN_LIST],
            "A to D are Pearce and Wiggins's, from pitch alone to the richest. E is Descant's own.",
        ),
        Field(
            "viewpoints",
            "Viewpoints",
            hint="In place of a system: a list such as Pitch Interval*Duration ScaleDegree.",
        ),
        Field(
            "memory",
            "Memory",
            choices=[AS_IS, *MEMORIES],
            hint="Long-term, short-term or both. With +, the long-term memory keeps learning.",
        ),
        Field(
            "rhythm",
            "Rhythm",
            choices=[AS_IS, *RHYTHMS],
            hint="Whether a note's own rhythm is known when its pitch is predicted.",
        ),
        order,
    ]

    def read(answers: Answers) -> tuple[str, str, System]:
        own = answers["viewpoints"] or answers["system"] == OWN_LIST
        system = System.of(
            None if own else answers["system"],
            answers["viewpoints"] if own else None,
            order_bound=order.count(answers),
            **{key: answers[key] for key in ("memory", "rhythm") if answers[key] != AS_IS},
        )
        name = answers["name"] or f"{answers['corpus']}-{system.name}"
        if name in taken:
            raise DescantError(f"There is already a model '{name}'. Choose another name.")
        return name, answers["corpus"], system

    return Form("Train a model", fields, read)

"""What the Library asks before it imports or trains, and what it reports afterwards."""

from collections.abc import Sequence
from pathlib import Path

from descant_engine.errors import DescantError
from descant_engine.inference import Choices
from descant_engine.model.systems import DEFAULT, MEMORIES, RHYTHMS, SYSTEMS, System
from descant_engine.music import Key, Meter
from descant_sessions.corpora import Addition
from descant_sessions.names import check_name
from descant_tui.dialogs import Field, Form
from descant_tui.dialogs.form import Answers

OWN_LIST, AS_IS = "the viewpoints below", "the system's own"
DETAILED = 200


def import_form(path: Path, corpus: str) -> Form[tuple[str, Choices]]:
    guess = "Leave it empty, and Descant takes it from each file or works it out."
    part = Field("part", "Part", hint=f"Which part is the tune, from 1. {guess}")
    fields = [
        Field("corpus", "Corpus", corpus, hint="A new corpus, or one of yours to add to."),
        part,
        Field("key", "Key", hint=f"Such as F# minor. {guess}"),
        Field("meter", "Metre", hint=f"Such as 6/8. {guess}"),
    ]

    def read(answers: Answers) -> tuple[str, Choices]:
        check_name(answers["corpus"])
        return answers["corpus"], Choices(
            part.count(answers),
            Key.parse(answers["key"]) if answers["key"] else None,
            Meter.parse(answers["meter"]) if answers["meter"] else None,
        )

    return Form(f"Import {path.name}", fields, read)


def import_report(addition: Addition) -> str:
    readings = [reading for outcome in addition.read for reading in outcome.readings]
    lines = [f"Melodies added to {addition.corpus}: {len(readings):,}."]
    lines += [f"Of those, read again: {addition.replaced:,}."] * bool(addition.replaced)
    lines += [f"Files of other kinds: {len(addition.ignored):,}."] * bool(addition.ignored)
    lines += [f"✗ {outcome.path.name}: {outcome.failure}" for outcome in addition.failed]
    for reading in readings[:DETAILED]:
        lines += ["", f"{reading.melody.name}", f"  notes: {len(reading.melody):,}"]
        lines += [f"  {what}: {d.value} ({d.source})" for what, d in reading.decisions.items()]
        lines += [f"  {remark}" for remark in reading.remarks]
    if len(readings) > DETAILED:
        lines += ["", f"And {len(readings) - DETAILED:,} more. ':show FILE' reports on any one."]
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

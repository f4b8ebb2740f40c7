"""What `compose` and `continue` print."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from descant_tui.commands.melody_json import melody_json
from descant_tui.commands.readings import in_full
from descant_tui.commands.shell import Shell

if TYPE_CHECKING:
    from descant_engine.music import Melody
    from descant_sessions.compositions import Composition


class Printer:
    """Each melody as it is finished or, in JSON, all of them at the end."""

    def __init__(self, shell: Shell, model: str | None, vary: str, *like: "Melody") -> None:
        # The clock starts once the model and the compiled code are loaded.
        shell.session.composer.prepare(model or (None if like else "hymn"), like, vary)
        self._shell, self._started, self._gap = shell, time.perf_counter(), ""
        self.tell = None if shell.json else self._tell

    def _tell(self, made: Sequence["Composition"]) -> None:
        self._shell.tell(self._gap + "\n\n".join(map(_describe, made)))
        self._gap = "\n"

    def end(self, made: Sequence["Composition"], compared: bool = False) -> None:
        if not self._shell.json:
            return
        facts: dict[str, Any] = {
            "melodies": [composition_json(each) for each in made],
            "seconds": time.perf_counter() - self._started,
        }
        if compared and (agreement := self._shell.session.composer.convergence(made)):
            facts["convergence"] = vars(agreement)
        self._shell.reply(facts, str)


def composition_json(made: "Composition") -> dict[str, Any]:
    quoted = made.quotation
    return melody_json(made.melody) | {
        "acceptance": made.acceptance,
        "bits_per_note": made.bits_per_note,
        "model": made.origin["model"],
        "seed": made.seed,
        "longest_copy": quoted
        and quoted._replace(note=quoted.note + 1, source_note=quoted.source_note + 1)._asdict(),
    }


def _describe(made: "Composition") -> str:
    from descant_engine.inference import Reading

    facts = (
        f"Model {made.origin['model']}, seed {made.seed};"
        f" {made.bits_per_note:.2f} bits a note; {made.acceptance:.0%} accepted."
    )
    if quoted := made.quotation:
        facts += f"\nLongest quotation: {quoted.length} notes of {quoted.source}"
        facts += f", from note {quoted.note + 1}."
    return f"{in_full(Reading(made.melody))}\n{facts}"

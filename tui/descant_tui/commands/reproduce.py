"""`reproduce`: the paper's figures and melodies."""

from typing import TYPE_CHECKING

import click

from descant_tui.commands.composed import composition_json
from descant_tui.commands.models import selection_json, selection_text
from descant_tui.commands.readings import aligned
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell

if TYPE_CHECKING:
    from descant_engine.music import Melody
    from descant_sessions.reproduction import Replication, Reproduction


@descant.command()
@click.option("--seed", type=click.IntRange(0, 2**62), default=0, help="For the melodies.")
@click.pass_obj
def reproduce(shell: Shell, seed: int) -> None:
    """Regenerate the paper's Tables 1 and 5, its test of D against C, and its melodies."""
    done = shell.session.reproduce(seed)
    shell.reply(
        {
            "table_1": [figure._asdict() for figure in done.table_1],
            "table_5": [figure._asdict() for figure in done.table_5],
            "d_against_c": [
                {"over": over, "published_t": published, **vars(measured)}
                for over, published, measured in done.d_against_c
            ],
            "selection": selection_json(done.selection),
            "melodies": [
                composition_json(made)
                | {"system": system, "points_lost": done.points_lost[made.melody.name]}
                for system, each in done.melodies.items()
                for made in each
            ],
        },
        lambda: _in_words(done),
    )


def _in_words(done: "Reproduction") -> str:
    from descant_engine.study.findings import p_value

    def figures(heading: str, rows: list["Replication"]) -> str:
        cells = [(name, f"{published:.3f}", f"{here:.3f}") for name, published, here in rows]
        return "\n".join(aligned([(heading, "Published", "Here"), *cells]))

    melodies = [
        (
            made.melody.name,
            f"{made.bits_per_note:.2f}",
            f"{made.acceptance:.0%}",
            f"{done.points_lost[made.melody.name]:.2f}",
            _opening(made.melody),
        )
        for each in done.melodies.values()
        for made in each
    ]
    tests = [
        (f"{here.df + 1} {over}", f"{t:.2f}", f"{here.t:.2f}", f"{here.mean:.3f}", p_value(here.p))
        for over, t, here in done.d_against_c
    ]
    paired = ("D against C, paired over", "Published t", "Here", "Bits saved", "")
    return "\n\n".join(
        [
            "Pearce and Wiggins (2007), in bits a note. The paper's folds were random,\n"
            "and its chorales came from another edition.",
            figures("Table 1: system", done.table_1),
            figures("Table 5: viewpoint added", done.table_5),
            "\n".join(aligned([paired, *tests])),
            f"The search behind Table 5, run afresh:\n{selection_text(done.selection)}",
            "\n".join(
                aligned([("Saved as", "Bits", "Accepted", "Lost", "First phrase"), *melodies])
            ),
            "Lost: rating points by Table 4, in the key that the paper's key finder gives.",
        ]
    )


def _opening(melody: "Melody") -> str:
    return " ".join(map(str, melody.spellings[: melody.phrases[0].stop]))

"""A page for a judge to fill in with a pencil, as HTML that fits A4 and US Letter."""

from html import escape
from math import ceil

from descant_engine.study.protocol import HOW_TO_JUDGE, Protocol
from descant_engine.study.ratings import HIGHEST, LOWEST, POINTS

MOST_ROWS = 20
"""In one table, which then fits under the instructions."""
STYLE = """
@page { margin: 14mm }
body { font: 10.5pt/1.3 system-ui, sans-serif; max-width: 180mm; margin: auto; color: black;
  background: white }
h1 { font-size: 15pt; margin: 0 0 4mm } p { margin: 2mm 0 }
.name { border-bottom: 1px solid; padding-top: 2mm; margin-bottom: 4mm }
table { display: inline-table; vertical-align: top; border-collapse: collapse; margin: 3mm 8mm 0 0;
  break-inside: avoid }
tr { border-bottom: 1px solid #bbb } thead tr, .fifth { border-bottom: 1px solid black }
th, td { padding: 1.7mm 0; text-align: center; font-weight: normal }
thead th, tbody th { font-weight: bold } tbody th { width: 22mm; text-align: left }
td { width: 8mm } td.first { border-left: 1px solid black }
"""


def answer_sheet(title: str, protocol: Protocol, melodies: int, practice: int) -> str:
    """Its numbers are those of the blind names, and it says nothing else of the melodies."""
    labels = [f"Practice {number + 1}" for number in range(practice)]
    labels += [str(number + 1) for number in range(melodies)]
    # One scale is narrow enough for two tables side by side.
    height = min(MOST_ROWS, ceil(len(labels) / 2)) if len(protocol.scales) == 1 else MOST_ROWS
    blocks = (labels[first : first + height] for first in range(0, len(labels), height))
    return "\n".join(
        [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            f"<title>{escape(title)}</title><style>{STYLE}</style></head><body>",
            f"<h1>Listening study: {escape(title)}</h1>",
            '<p class="name">Name or code</p>',
            f"<p>Listen to the whole of each melody, then circle a number from {LOWEST} (low) to"
            f" {HIGHEST} (high). Decide on your own. {HOW_TO_JUDGE}</p>",
            *(
                f"<p><b>{escape(name.capitalize())}.</b> {escape(question)}</p>"
                for name, question in protocol.scales.items()
            ),
            *(_table(block, protocol) for block in blocks),
            "</body></html>\n",
        ]
    )


def _table(labels: list[str], protocol: Protocol) -> str:
    names = (f'<th colspan="{len(POINTS)}">{escape(s.capitalize())}</th>' for s in protocol.scales)
    points = f'<td class="first">{LOWEST}</td>' + "".join(f"<td>{n}</td>" for n in POINTS[1:])
    rows = (
        f'<tr class="{"fifth" * (label.isdecimal() and int(label) % 5 == 0)}"><th>{label}</th>'
        f"{points * len(protocol.scales)}</tr>\n"
        for label in labels
    )
    head = f'<thead><tr><th style="text-align: left">Melody</th>{"".join(names)}</tr></thead>'
    return f"<table>{head}<tbody>{''.join(rows)}</tbody></table>"

"""An analysis as one HTML page with its figures inside. It has no scripts and fetches nothing."""

import warnings
from base64 import b64encode
from collections.abc import Iterator
from html import escape
from io import BytesIO
from itertools import groupby

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from descant_engine.study.analysis import Analysis
from descant_engine.study.boxes import boxes
from descant_engine.study.findings import findings
from descant_engine.study.ratings import HIGHEST, LOWEST, POINTS
from descant_engine.study.tables import Table, tables

INK = "#1f5f8b"
MOST_LABELS = 30
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem;
  color: #1c1c1c; background: white }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
h3, summary { font-size: 1rem; font-weight: 600; margin: 1.5rem 0 0.3rem }
table { display: block; overflow-x: auto; border-collapse: collapse;
  font-variant-numeric: tabular-nums }
th, td { padding: 0.15rem 1.2rem 0.15rem 0; text-align: left; vertical-align: top;
  white-space: pre-wrap }
th { border-bottom: 1px solid #888; vertical-align: bottom }
figure { margin: 1.5rem 0 } img { max-width: 100% }
figcaption, .caption { color: #555; font-size: 0.9rem; margin: 0.3rem 0 }
"""


def report(analysis: Analysis) -> str:
    title = escape(analysis.title + (" (synthetic ratings)" if analysis.ratings.synthetic else ""))
    # A dollar sign in a name is no formula. Text is left to the browser, which has more fonts.
    with rc_context({"text.parse_math": False, "svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figures = dict(_figures(analysis))
    body = [f"<h1>{title}</h1>", *(f"<p>{escape(line)}</p>" for line in findings(analysis))]
    body.append(figures.get("", ""))
    if analysis.notes:
        notes = "".join(f"<li>{escape(note)}</li>" for note in analysis.notes)
        body.append(f"<h2>Notes</h2><ul>{notes}</ul>")
    for topic, group in groupby(tables(analysis), key=lambda table: table.topic):
        body += [f"<h2>{topic}</h2>", figures.get(topic, ""), *map(_table, group)]
    return "\n".join(
        [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{STYLE}</style></head><body>",
            *body,
            "</body></html>\n",
        ]
    )


def _table(table: Table) -> str:
    content = _grid(table.headings, table.rows) + f'<p class="caption">{escape(table.caption)}</p>'
    if table.detail:
        return f"<details><summary>{escape(table.title)}</summary>{content}</details>"
    return f"<h3>{escape(table.title)}</h3>{content}"


def _grid(headings: list[str], rows: list[list[str]]) -> str:
    def line(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    return f"<table>{line('th', headings)}{''.join(line('td', row) for row in rows)}</table>"


def _figures(analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Each figure with the topic that it belongs under. The one with none leads the page."""
    mark = "Synthetic ratings" if analysis.ratings.synthetic else ""
    for topic, draw in (("", _by_system), ("Judges", _judges), ("Descriptors", _fitted)):
        figure = Figure((7, 3.6), layout="constrained")
        axes = figure.add_subplot(title=mark)
        axes.spines[["top", "right"]].set_visible(False)
        if caption := draw(analysis, axes):
            svg = BytesIO()
            figure.savefig(svg, format="svg", metadata={"Date": None})
            source = "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()
            image = f'<img src="{source}" alt="{caption}">'
            yield topic, f"<figure>{image}<figcaption>{caption}</figcaption></figure>"


def _by_system(analysis: Analysis, axes: Axes) -> str:
    drawn = boxes(analysis)
    scores, labels = [box.scores for box in drawn], [_printable(box.name) for box in drawn]
    line = {"color": "black"}
    axes.boxplot(scores, tick_labels=labels, whis=(0, 100), medianprops=line, widths=0.5)
    for place, values in enumerate(scores, 1):
        spread = np.linspace(-0.2, 0.2, len(values) + 2)[1:-1]
        axes.plot(place + spread, values, "o", color=INK, alpha=0.5, markersize=4)
    axes.set(ylabel="Rating", yticks=POINTS, ylim=(LOWEST - 0.3, HIGHEST + 0.3))
    if sum(map(len, labels)) > 60:
        axes.tick_params("x", labelrotation=90)
    return "A dot is the mean rating from one judge. Boxes show the median and the quartiles."


def _judges(analysis: Analysis, axes: Axes) -> str:
    if analysis.agreement is None:
        return ""
    image = axes.imshow(analysis.judges.r, vmin=-1, vmax=1, cmap="RdBu")
    axes.figure.colorbar(image, label="r")
    names = list(map(_printable, analysis.ratings.judges))
    names = names if len(names) <= MOST_LABELS else []
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7)
    axes.set_yticks(range(len(names)), names, fontsize=7)
    return "The correlation between each pair of judges."


def _fitted(analysis: Analysis, axes: Axes) -> str:
    if analysis.regression is None or not analysis.regression.final.terms:
        return ""
    fit = analysis.regression.final
    parts = [term.beta * analysis.descriptors[name] for name, term in fit.terms.items()]
    axes.plot([LOWEST, HIGHEST], [LOWEST, HIGHEST], color="#999", linewidth=1)
    axes.plot(fit.intercept.beta + np.sum(parts, axis=0), analysis.means, "o", color=INK, alpha=0.7)
    axes.set(xlabel="Rating fitted from the descriptors", ylabel="Mean rating")
    return "A dot is one melody. Those near the line are well explained by the regression."


def _printable(name: str) -> str:
    """Short enough for an axis, and without the control characters that SVG forbids."""
    return "".join(filter(str.isprintable, name))[:24]

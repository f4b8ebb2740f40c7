"""CSV as spreadsheets save it, and CSV that is safe to open in one."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from descant_engine.errors import DescantError
from descant_engine.formats.decoding import decoded
from descant_engine.formats.limits import read_bytes

SEPARATORS = ",;\t|"
TITLE_ROWS = 50
FORMULA = re.compile(r"'*[=+\-@\t\r]")
FLAGS = dict.fromkeys(["1", "1.0", "1,0", "true", "yes", "y", "x"], True) | dict.fromkeys(
    ["0", "0.0", "0,0", "false", "no", "n", ""], False
)


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    """As the spreadsheet numbers it."""
    cells: dict[str, str]
    decimal_comma: bool

    def text(self, column: str) -> str:
        """A cell, trimmed. Empty if the sheet has no such column."""
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        """A cell such as `1.5`, `1,5` or `3/2`."""
        text = self.text(column)
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text) and ("," in text) != self.decimal_comma:
            raise self.error(f"{column} '{text}' is ambiguous. Remove any thousands separator.")
        over, slash, under = text.replace(",", ".").replace("−", "-").partition("/")
        try:
            value = float(over) / float(under) if slash else float(over)
        except (ValueError, ZeroDivisionError):
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} '{text}' is not a number." if text else f"no {column}.")
        return value

    def flag(self, column: str) -> bool:
        """A cell such as `1`, `TRUE` or `no`. An empty one is false."""
        if (value := FLAGS.get(self.text(column).casefold())) is None:
            raise self.error(f"{column} '{self.text(column)}' is not 1 or 0.")
        return value

    def error(self, message: str) -> DescantError:
        line = "".join(letter if letter.isprintable() else " " for letter in message)
        return DescantError(f"row {self.line}: {line}")


@dataclass(frozen=True)
class Sheet:
    columns: list[str]
    """In lower case, with underscores for spaces."""
    rows: list[Row]


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put a file's name before any complaint about its content, such as `Row.error`."""
    try:
        yield
    except DescantError as error:
        if type(error) is not DescantError:
            raise
        raise DescantError(f"{path}: {error}") from error


def read_sheet(
    path: Path, required: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Sheet:
    """Read a CSV file. Call it, and read its rows, inside `with naming(path)`."""
    return parse_sheet(read_bytes(path), required, aliases)


def parse_sheet(
    data: bytes, required: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Sheet:
    """The table under the first row that names every required column, or an alias of it."""
    try:
        text = unicodedata.normalize("NFC", decoded(data))
        separator, header, columns = _find_header(text, required, aliases or {})
        body = islice(enumerate(_records(text, separator, strict=True), 1), header, None)
        records = [(line, cells) for line, cells in body if any(cells)]
    except csv.Error as error:
        raise DescantError("it is not well-formed CSV. Check its quotes.") from error
    if twice := [name for name in columns if name and columns.count(name) > 1]:
        raise DescantError(f"two columns are named '{twice[0]}'.")
    comma = separator != "," and bool(
        re.search(rf'[{separator}\n]"?-?\d+,\d+"?\s*([;\t|\n]|$)', text)
    )
    rows = []
    for line, cells in records:
        row = Row(line, dict(zip(columns, map(_unguard, cells), strict=False)), comma)
        if any(cells[len(columns) :]):
            raise row.error(f"more cells than the header. Quote any cell with '{separator}' in it.")
        if cells[0].casefold() != columns[0] or [_column(cell) for cell in cells] != columns:
            rows.append(row)  # Files joined end to end repeat their header.
    return Sheet([name for name in columns if name], rows)


def format_sheet(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV text. Strings that a spreadsheet would run as formulas get a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_guard, columns))
    writer.writerows(map(_guard, row) for row in rows)
    return text.getvalue()


def _find_header(
    text: str, required: Sequence[str], aliases: Mapping[str, str]
) -> tuple[str, int, list[str]]:
    missing = list(required)
    for separator in SEPARATORS:
        for line, cells in enumerate(islice(_records(text[:65536], separator), TITLE_ROWS), 1):
            names = [_column(cell) for cell in cells]
            columns = [
                name if aliases.get(name) in names else aliases.get(name, name) for name in names
            ]
            absent = [name for name in required if name not in columns]
            if not absent:
                return separator, line, columns
            missing = min(missing, absent, key=len)
    raise DescantError(
        f"no column is named {' or '.join(missing)}. The header needs: {', '.join(required)}."
    )


def _records(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, None)
    for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict):
        yield [cell.strip() for cell in cells]


def _column(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", _unguard(heading).casefold())


def _guard(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell

"""A room's ratings, with a row for each judge and a column for each melody."""

from rich.cells import cell_len, set_cell_size
from textual.content import Content

from descant_sessions.studies import Room, Slot
from descant_tui.screens.rate.room_cursor import RoomCursor

FAINT, LINE, CURSOR = "$foreground 55%", "on $primary 25%", "bold reverse"
WIDEST_NAME = 14


def grid(room: Room, cursor: RoomCursor, width: int, height: int) -> list[Content]:
    """The page of it that has the cursor."""
    judges = room.judges
    margin = min(WIDEST_NAME, max(map(cell_len, judges))) + 1
    column = max(len(room.scales), len(str(len(room.melodies)))) + 1
    melodies = [
        room.melodies[at]
        for at in _page(cursor.melody - 1, len(room.melodies), (width - margin - 2) // column)
    ]
    numbers = (
        (str(melody).rjust(column), "bold" if melody == cursor.melody else FAINT)
        for melody in melodies
    )
    more = " ›" * (melodies[-1] < len(room.melodies))
    lines = [Content.assemble(("‹" * (melodies[0] > 1)).rjust(margin), *numbers, more)]
    here, line = cursor.slot, set(cursor.line)
    for row in _page(cursor.row, len(judges), height - 1):
        name = set_cell_size(judges[row], margin - 1) + " "
        cells = [(name, "bold" if row == cursor.row else "")]
        for melody in melodies:
            slots = [Slot(judges[row], melody, scale) for scale in room.scales]
            cells.append((" " * (column - len(slots)), LINE * (slots[0] in line)))
            for slot in slots:
                style = CURSOR if slot == here and not cursor.ended else LINE * (slot in line)
                rating = room.ratings.get(slot)
                cells.append((str(rating), style) if rating else ("·", style or FAINT))
        lines.append(Content.assemble(*cells))
    return lines


def _page(at: int, count: int, size: int) -> range:
    """Whole pages turn, so that what has been typed stays still."""
    size = max(1, size)
    first = max(0, min(at - at % size, count - size))
    return range(first, min(first + size, count))

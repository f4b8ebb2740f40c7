"""Where the next rating typed for a room goes."""

from descant_engine.errors import DescantError
from descant_sessions.studies import Room, Slot


class RoomCursor:
    """It runs down one melody's poll or, `by_sheet`, across one judge's sheet, and stops there."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self.row, self.melody, self.scale = 0, 1, room.scales[0]
        self.ended = False
        """Whether the line's last rating has just been typed."""
        # Carry on as whoever typed before left off: sheets reach the last melody at once.
        begun = {slot.melody for slot in room.ratings}
        self.by_sheet = len(begun) == len(room.melodies)
        if self.by_sheet:
            typed = {slot.judge for slot in room.ratings}
            self.row = max(row for row, judge in enumerate(room.judges) if judge in typed)
        else:
            self.melody = max(begun, default=1)
        if begun:
            self._go(next(slot for slot in reversed(self.line) if slot in room.ratings))
            self._advance()

    @property
    def slot(self) -> Slot:
        return Slot(self._room.judges[self.row], self.melody, self.scale)

    @property
    def line(self) -> list[Slot]:
        return self._room.sheet(self.slot.judge) if self.by_sheet else self._room.poll(self.melody)

    def type(self, rating: int | None) -> None:
        """One too many is refused, since it would put every later rating in the wrong place."""
        if self.ended:
            whole = "That sheet is full" if self.by_sheet else "That was the last judge"
            raise DescantError(f"{whole}. Check the ratings, and press enter to go on.")
        self._room.enter(self.slot, rating)
        self._advance()

    def erase(self) -> None:
        if not self.ended:
            line = self.line
            self._go(line[max(0, line.index(self.slot) - 1)])
        self._room.enter(self.slot, None)
        self.ended = False

    def move(self, down: int = 0, right: int = 0) -> None:
        self.row = max(0, min(self.row + down, len(self._room.judges) - 1))
        sheet = self._room.sheet("")
        at = sheet.index(Slot("", self.melody, self.scale)) + right
        _, self.melody, self.scale = sheet[max(0, min(at, len(sheet) - 1))]
        self.ended = False

    def next_line(self) -> bool:
        """Go to the start of the next sheet or melody, if there is one."""
        row, melody = (self.row + 1, 1) if self.by_sheet else (0, self.melody + 1)
        if melody not in self._room.melodies or (self.by_sheet and row >= len(self._room.judges)):
            return False
        self.start(row, melody)
        return True

    def start(self, row: int, melody: int) -> None:
        self.row, self.melody, self.scale, self.ended = row, melody, self._room.scales[0], False

    def _advance(self) -> None:
        line = self.line
        after = line[line.index(self.slot) + 1 :]
        if after:
            self._go(after[0])
        self.ended = not after

    def _go(self, slot: Slot) -> None:
        judge, self.melody, self.scale = slot
        self.row = self._room.judges.index(judge)

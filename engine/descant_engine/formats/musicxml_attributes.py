"""What MusicXML's `<attributes>` put in force, for a whole part or for one of its staves."""

from collections import defaultdict
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from descant_engine.formats.notation import KeySignature, summed_meter
from descant_engine.music import Meter

MOST_STAVES = 9
STAVES = [str(number + 1) for number in range(MOST_STAVES)]


@dataclass
class StaffAttributes:
    signature: KeySignature | None = None
    """As written, before the transposition."""
    transposition: int = 0
    drums: bool = False
    slashes_except: set[str] | None = None
    """In slash notation, the voices that keep their notes."""

    def has_slashes(self, voice: str) -> bool:
        return self.slashes_except is not None and voice not in self.slashes_except


@dataclass
class Attributes:
    verbatim: bool
    divisions: float = 1.0
    meter: Meter | None = None
    staves: dict[str, StaffAttributes] = field(default_factory=lambda: defaultdict(StaffAttributes))
    keys: dict[float, KeySignature] = field(default_factory=dict)
    """As they sound, on the top staff that is not for drums."""
    count: int = 1

    @property
    def transposes(self) -> bool:
        return self.staves["1"].transposition % 12 != 0

    def read(self, attributes: Element, now: float) -> None:
        self.divisions = float(attributes.findtext("divisions") or self.divisions)
        self.count = int(attributes.findtext("staves") or self.count)
        if (time := attributes.find("time")) is not None:
            terms = ([item.text or "" for item in time.iterfind(t)] for t in ("beats", "beat-type"))
            self.meter = summed_meter(zip(*terms, strict=False))
        for item in attributes:
            number = item.get("number", "1" if item.tag == "clef" else "")
            for staff in [number] if number else STAVES:
                self._set(self.staves[staff], item)
        staves = (self.staves[number] for number in STAVES[: self.count])
        if (top := next((staff for staff in staves if not staff.drums), None)) and top.signature:
            self.keys[now] = top.signature.transposed(top.transposition)

    def _set(self, staff: StaffAttributes, item: Element) -> None:
        if item.tag == "key" and (fifths := item.findtext("fifths")):
            mode = item.findtext("mode", "").strip()
            staff.signature = KeySignature.of(int(fifths), mode, stated=self.verbatim)
        elif item.tag == "transpose":
            staff.transposition = round(float(item.findtext("chromatic") or 0))
            staff.transposition += 12 * int(item.findtext("octave-change") or 0)
        elif item.tag == "clef":
            staff.drums = item.findtext("sign", "").strip() == "percussion"
        elif item.tag == "measure-style" and (slash := item.find("slash")) is not None:
            excepted = {voice.text or "" for voice in slash.iterfind("except-voice")}
            staff.slashes_except = excepted if slash.get("type") == "start" else None

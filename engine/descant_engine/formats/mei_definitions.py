"""What MEI's `<scoreDef>` and `<staffDef>` put in force, for all staves or for one."""

import re
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

from descant_engine.formats.mei_text import text_of
from descant_engine.formats.notation import KeySignature, summed_meter, written_meter
from descant_engine.music import Meter
from descant_engine.music.key import signature_alters
from descant_engine.music.pitch import fifths_from_c

ACCIDENTALS = {"s": 1, "f": -1, "ss": 2, "x": 2, "ff": -2, "xs": 3, "sx": 3, "ts": 3, "tf": -3}
ACCIDENTALS |= {"ns": 1, "nf": -1, "su": 1, "sd": 1, "fu": -1, "fd": -1, "3qs": 1, "3qf": -1}
"""Any other is natural, or within a quarter tone of it."""
PREFIXES = {"keySig": "key.", "meterSig": "meter.", "clef": "clef.", "instrDef": "", "layerDef": ""}
"""Children that say what a definition's own attributes may say."""


@dataclass
class StaffDefinition:
    name: str = ""
    program: int | None = None
    meter: Meter | None = None
    signature: KeySignature | None = None
    """As written, before the transposition."""
    alters: dict[str, int] = field(default_factory=lambda: signature_alters(0))
    transposition: int = 0
    drums: bool = False
    defaults: dict[str, str] = field(default_factory=dict)
    """For notes that leave out their `dur` or `oct`."""
    keys: dict[float, KeySignature] = field(default_factory=dict)
    """As they sound."""

    def read(self, element: Element, now: float) -> None:
        """Take a definition, or a key, metre or clef that stands alone."""
        values = {PREFIXES.get(element.tag, "") + name: text for name, text in element.items()}
        if element.tag == "meterSigGrp":
            terms = [(sign.get("count", ""), sign.get("unit", "")) for sign in element]
            self.meter = summed_meter(terms[: None if values.get("func") == "mixed" else 1])
        self._meter(values)
        self._key(values, element.findall("keyAccid"))
        self.transposition = int(values.get("trans.semi", self.transposition))
        self.drums = values["clef.shape"] == "perc" if "clef.shape" in values else self.drums
        self.program = int(values["midi.instrnum"]) if "midi.instrnum" in values else self.program
        for name, own in ("dur.default", "dur"), ("oct.default", "oct"), ("octave.default", "oct"):
            self.defaults = self.defaults | {own: values[name]} if name in values else self.defaults
        for child in element:
            if element.tag != "meterSigGrp" and child.tag in (*PREFIXES, "meterSigGrp"):
                self.read(child, now)
        if self.signature and not self.drums:
            self.keys[now] = self.signature.transposed(self.transposition)
        else:
            self.keys.pop(now, None)

    def _meter(self, values: dict[str, str]) -> None:
        if "meter.count" in values:
            unit = str((self.meter or Meter()).unit)
            self.meter = written_meter(values["meter.count"], values.get("meter.unit", unit))
        elif "meter.sym" in values:
            self.meter = {"common": Meter(4, 4), "cut": Meter(2, 2)}.get(values["meter.sym"])

    def _key(self, values: dict[str, str], accidentals: list[Element]) -> None:
        sharps, mode = None, values.get("key.mode", "")
        if found := re.match(r"(\d\d?)([sf]?)", values.get("keysig", values.get("key.sig", ""))):
            sharps = int(found[1]) * (-1 if found[2] == "f" else 1)
        elif "key.pname" in values and (key := KeySignature.of(0, mode or "major", True).key):
            alter = ACCIDENTALS.get(values.get("key.accid", ""), 0)
            sharps = fifths_from_c(values["key.pname"], alter) - key.fifths
        if sharps is not None:
            self.signature, self.alters = KeySignature.of(sharps, mode), signature_alters(sharps)
        elif mode and self.signature:
            self.signature = KeySignature.of(self.signature.sharps, mode)
        if accidentals:
            self.alters = signature_alters(0) | {
                sign.get("pname", "").upper(): ACCIDENTALS.get(sign.get("accid", ""), 0)
                for sign in accidentals
            }


@dataclass
class Definitions:
    staves: dict[str, StaffDefinition] = field(default_factory=dict)
    """By number, from the top down."""
    shared: StaffDefinition = field(default_factory=StaffDefinition)
    """What a staff starts with."""

    def staff(self, number: str) -> StaffDefinition:
        if number not in self.staves:
            self.staves[number] = replace(self.shared, keys={**self.shared.keys})
        return self.staves[number]

    def read(self, definition: Element, now: float, group: str = "") -> None:
        label = definition.find("label")
        name = definition.get("label", "") if label is None else text_of(label)
        if definition.tag == "staffDef":
            staff = self.staff(definition.get("n", "1"))
            staff.read(definition, now)
            staff.name = staff.name or name or group
            return
        if definition.tag == "scoreDef":
            for staff in (self.shared, *self.staves.values()):
                staff.read(definition, now)
        members = [child for child in definition if child.tag in ("staffGrp", "staffDef")]
        for place, child in enumerate(members, 1):
            self.read(child, now, name and name + f" staff {place}" * (len(members) > 1))

"""An MEI document with its copies written out, and one reading of each editorial choice."""

from itertools import count
from xml.etree.ElementTree import Element

from descant_engine.formats.limits import check_elements

ID = "{http://www.w3.org/XML/1998/namespace}id"
WRAPPERS = {"app", "choice", "subst", "lem", "rdg", "corr", "reg", "expan", "sic", "orig", "abbr"}
WRAPPERS |= {"add", "supplied", "damage", "unclear", "restore"}
PREFERRED = {"lem", "corr", "reg", "expan"}
UNREAD = {"del", "annot", "incip", "facsimile", "oStaff", "oLayer"}


def plain(root: Element) -> Element:
    """Tags lose their namespace, and `id`, `startid` and `endid` are bare names."""
    by_id, notes = {}, 0
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        notes += element.tag == "note"
        if name := element.get(ID):
            by_id[name] = element
    made, copies = count(1), count(1)

    def rewritten(element: Element, suffix: str) -> list[Element]:
        """In a copy, each name has a `suffix`, so that signs stay with their own notes."""
        check_elements(next(made), notes)
        if element.tag in UNREAD:
            return []
        link = element.get("copyof") or element.get("sameas") or ""
        result, children = Element(element.tag), [*element]
        if (source := by_id.get(link.rpartition("#")[2])) is not None and not children:
            for copy in rewritten(source, f"{suffix}+{next(copies)}")[:1]:
                result = copy
        result.attrib |= element.attrib
        for name, bare in (ID, "id"), ("startid", "startid"), ("endid", "endid"):
            if name in element.attrib:
                result.set(bare, element.attrib[name].lstrip("#") + suffix)
        result.text, result.tail = element.text or result.text, element.tail
        if element.tag in ("app", "choice"):
            children = sorted(children, key=lambda reading: reading.tag not in PREFERRED)[:1]
        elif element.tag == "restore":
            children = [kept for c in children for kept in (c if c.tag == "del" else [c])]
        for child in children:
            result.extend(rewritten(child, suffix))
        text = (result.text or "").strip() or (result.tail or "").strip()
        return [*result] if element.tag in WRAPPERS and not text else [result]

    return rewritten(root, "")[0]

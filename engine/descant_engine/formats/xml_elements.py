"""Shorthand for building XML. Underscores in names stand for hyphens, and None is left out."""

from xml.etree.ElementTree import Element, SubElement


def child(parent: Element, tag: str, content: object = None, /, **attributes: object) -> Element:
    named = {name.replace("_", "-"): str(v) for name, v in attributes.items() if v is not None}
    element = SubElement(parent, tag, named)
    element.text = None if content is None else str(content)
    return element


def fill(element: Element, **children: object) -> Element:
    for name, value in children.items():
        if value is not None:
            child(element, name.replace("_", "-"), value)
    return element

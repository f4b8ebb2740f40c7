"""XML documents, plain or in a zip file as MusicXML's .mxl has them."""

import io
import re
import zipfile
import zlib
from html.entities import html5
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from descant_engine.errors import DescantError
from descant_engine.formats.decoding import decoded
from descant_engine.formats.limits import check_elements, check_notes, check_size

DECLARED = re.compile(
    rb"""\s*<\?xml[^>]*encoding=["']((?i:iso-8859-(?:[2-9]|1[0345])|windows-125\d))["']"""
)
MARKUP_ENTITY = re.compile(r"<!ENTITY[^<>]*(<|&#0*60;|&#x0*3[cC];)")


def parse_xml(data: bytes) -> Element:
    """What it would cost is judged before it is parsed."""
    declared = DECLARED.match(data)
    text = decoded(data, declared[1].decode()) if declared else decoded(data)
    check_notes(notes := text.count("<note ") + text.count("<note>"))
    check_elements(text.count("<") - text.count("</"), notes)
    if MARKUP_ENTITY.search(text):
        raise DescantError("it defines XML entities that hold elements, which are not read.")
    try:
        return ElementTree.fromstring(re.sub(r"&(\w+;)", _numbered, text.lstrip()))
    except ElementTree.ParseError as error:
        raise DescantError(
            f"its XML is damaged or cut short, at line {error.position[0]}."
        ) from error


def _numbered(entity: re.Match[str]) -> str:
    """MusicXML's DTD, which is never fetched, names letters as HTML does."""
    return "".join(f"&#{ord(letter)};" for letter in html5.get(entity[1], "")) or entity[0]


def unzip(data: bytes) -> bytes:
    def member(name: str) -> bytes:
        check_size(archive.getinfo(name).file_size)
        with archive.open(name) as file:
            return file.read(archive.getinfo(name).file_size)

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if name.endswith("xml")]
            scores = [name for name in names if not name.startswith("META-INF/")]
            # Some programs write a container that is not XML, if the title has an apostrophe.
            if len(scores) != 1 and "META-INF/container.xml" in names:
                container = parse_xml(member("META-INF/container.xml"))
                scores = [
                    file.get("full-path", "") for file in container.iterfind(".//{*}rootfile")
                ]
            return member(scores[0])
    except (
        zipfile.BadZipFile,
        zlib.error,
        LookupError,
        EOFError,
        RuntimeError,
        ValueError,
        OSError,
    ) as error:
        raise DescantError("it is damaged, cut short, or a zip file with no score.") from error

"""XML documents, plain or in a zip file as MusicXML's .mxl has them."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from html.entities import html5
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from descant_engine.errors import DescantError
from descant_engine.formats.decoding import decoded
from descant_engine.formats.limits import MEGABYTE, check_elements, check_notes, check_size

DECLARED = re.compile(
    rb"""\s*<\?xml[^>]*encoding=["']((?i:iso-8859-(?:[2-9]|1[0345])|windows-125\d))["']"""
)
MARKUP_ENTITY = re.compile(r"<!ENTITY[^<>]*(<|&#0*60;|&#x0*3[cC];)")


def parse_xml(data: bytes) -> Element:
    data = _within_limits([data])
    declared = DECLARED.match(data)
    text = decoded(data, declared[1].decode()) if declared else decoded(data)
    if MARKUP_ENTITY.search(text):
        raise DescantError("it defines XML entities that hold elements, which are not read.")
    try:
        return ElementTree.fromstring(re.sub(r"&(\w+;)", _numbered, text.lstrip()))
    except ElementTree.ParseError as error:
        raise DescantError(
            f"its XML is damaged or cut short, at line {error.position[0]}."
        ) from error


def _within_limits(chunks: Iterable[bytes]) -> bytes:
    """The whole document. Its tags are counted as it arrives, long before it could be parsed."""
    kept, elements, notes = [], 0, 0
    for chunk in chunks:
        kept.append(chunk)
        narrow = chunk.replace(b"\0", b"")  # For UTF-16.
        notes += narrow.count(b"<note ") + narrow.count(b"<note>")
        elements += narrow.count(b"<") - narrow.count(b"</")
        check_notes(notes)
        check_elements(elements, notes)
    return b"".join(kept)


def _numbered(entity: re.Match[str]) -> str:
    """MusicXML's DTD, which is never fetched, names letters as HTML does."""
    return "".join(f"&#{ord(letter)};" for letter in html5.get(entity[1], "")) or entity[0]


def unzip(data: bytes) -> bytes:
    def member(name: str) -> bytes:
        check_size(archive.getinfo(name).file_size)
        with archive.open(name) as file:
            return _within_limits(iter(lambda: file.read(MEGABYTE), b""))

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

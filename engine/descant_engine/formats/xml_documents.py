"""XML documents, plain or in a zip file as MusicXML's .mxl has them."""

import io
import zipfile
import zlib
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from descant_engine.errors import DescantError
from descant_engine.formats.limits import check_notes, check_size


def parse_xml(data: bytes) -> Element:
    check_notes(data.count(b"<note"))
    try:
        return ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise DescantError(f"its XML is damaged or cut short ({error}).") from error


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

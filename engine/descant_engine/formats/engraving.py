"""A score engraved as SVG, by verovio."""

import re
from importlib.resources import files

from descant_engine.errors import DescantError
from descant_engine.formats import musicxml_writer
from descant_engine.music import Score

OPTIONS = {
    "adjustPageHeight": True,
    "pageHeight": 60000,
    "header": "encoded",
    "footer": "encoded",
    "scale": 45,
    "lyricSize": 4,
    "lyricWordSpace": 3.5,
    "spacingSystem": 8,
    "bottomMarginHeader": 4,
    "topMarginPgFooter": 6,
    "minLastJustification": 0.5,
}
MOST_BARS = 3000
"""More never fit on the page, and verovio would take minutes to find that out."""
PLAIN_SIGNS = {"\uea64": "♭", "\uea65": "♮", "\uea66": "♯", "\ueca5": "♩", "\ueca7": "♪"}
PLAIN_SIGNS |= {"\uecb7": "."}
"""Only browsers load the music font that verovio embeds for these signs in text."""


def write(score: Score) -> str:
    try:
        import verovio
    except ImportError as error:
        raise DescantError("SVG needs verovio. Install it with: pip install verovio") from error
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    # Verovio's own default is set only for the thread that first imported it.
    toolkit.setResourcePath(str(files("verovio") / "data"))
    # It prints the degrees of a chord even where they are marked not to be.
    xml = re.sub(r'(?s)<degree print-object="no">.*?</degree>', "", musicxml_writer.write(score))
    toolkit.setOptions({"breaks": "none"})
    loaded = xml.partition("</part>")[0].count("<measure ") <= MOST_BARS and toolkit.loadData(xml)
    toolkit.setOptions(OPTIONS | {"breaks": "auto"})
    if not (loaded and toolkit.loadData(_styled(toolkit.getMEI()))) or toolkit.getPageCount() != 1:
        raise DescantError(f"'{score.name}' does not fit on one page. Export MusicXML instead.")
    return re.sub(
        rf'<tspan font-family="Leipzig" font-size="(\d+)px">([{"".join(PLAIN_SIGNS)} ]+)<',
        lambda found: (
            f'<tspan font-size="{int(found[1]) * 9 // 16}px">'
            f"{found[2].translate(str.maketrans(PLAIN_SIGNS))}<"
        ),
        toolkit.renderToSVG(1),
    )


def _styled(mei: str) -> str:
    """With what verovio's import leaves out: a large title, credits below it, and line breaks."""
    mei = re.sub(r"(<pgHead[^>]*>\s*<rend)", r'\1 fontsize="x-large" fontweight="bold"', mei)
    mei = re.sub(r'(<rend [^<>]*halign="(?:left|right)" valign=)"top"', r'\1"bottom"', mei)
    mei = mei.replace("<pgFoot ", '<pgFoot func="first" ')
    return re.sub(
        r'<rend [^<>]*valign="[^<>]*>[^<]*', lambda rend: rend[0].replace("\n", "<lb/>"), mei
    )

"""A score engraved as SVG, by verovio."""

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
}


def write(score: Score) -> str:
    try:
        import verovio
    except ImportError as error:
        raise DescantError("SVG needs verovio. Install it with: pip install verovio") from error
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    # Verovio's own default is set only for the thread that first imported it.
    toolkit.setResourcePath(str(files("verovio") / "data"))
    toolkit.setOptions(OPTIONS)
    if not toolkit.loadData(musicxml_writer.write(score)) or toolkit.getPageCount() != 1:
        raise DescantError(f"'{score.name}' does not fit on one page. Export MusicXML instead.")
    return str(toolkit.renderToSVG(1))

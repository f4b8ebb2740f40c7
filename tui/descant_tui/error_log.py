"""Errors that nobody foresaw: a line for the user, and the traceback for a bug report."""

from datetime import datetime
from traceback import format_exception

from descant_engine.plain_text import plain_line

LARGEST = 1_000_000


def log_error(error: BaseException) -> str:
    """Returns the line."""
    from descant_sessions.cache import cache_file

    what = plain_line(f"{type(error).__name__}: {error}")[:160]
    line, file = f"Descant could not do that ({what}).", cache_file("logs", "errors.log")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a", encoding="utf-8", errors="replace") as log:
            if log.tell() > LARGEST:
                log.truncate(0)
            print(f"{datetime.now():%F %T}", "".join(format_exception(error)), sep="\n", file=log)
    except OSError:
        return line
    return f"{line} The details are in {file}."

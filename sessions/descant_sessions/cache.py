"""Files in the user's cache folder, for what is slow to work out and the same for all sessions."""

import os
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

import descant_engine
from descant_engine.errors import DescantError
from descant_engine.formats.output import write_output

ENGINE = Path(descant_engine.__file__).parent


def cache_file(folder: str, name: str) -> Path:
    return Path(os.environ.get("DESCANT_CACHE") or user_cache_path("descant")) / folder / name


def keep(file: Path, content: str | bytes) -> None:
    with suppress(DescantError):  # With no room for a cache, the next run only takes longer.
        write_output(file, content, force=True)


@cache
def edition(folder: Path, *patterns: str) -> int:
    """A mark of some files, so that what they made is never stale."""
    files = sorted(file for pattern in patterns for file in folder.glob(pattern))
    return zlib.crc32(b"".join(file.read_bytes() for file in files))

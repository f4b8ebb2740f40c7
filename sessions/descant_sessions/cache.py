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


def cache_file(folder: str, name: str) -> Path:
    return Path(os.environ.get("DESCANT_CACHE") or user_cache_path("descant")) / folder / name


def keep(file: Path, content: str | bytes) -> None:
    with suppress(DescantError):  # With no room for a cache, the next run only takes longer.
        write_output(file, content, force=True)


@cache
def edition(*patterns: str) -> int:
    """A mark of some of the engine's files, so that what they made is never stale."""
    engine = Path(descant_engine.__file__).parent
    files = sorted(file for pattern in patterns for file in engine.glob(pattern))
    return zlib.crc32(b"".join(file.read_bytes() for file in files))

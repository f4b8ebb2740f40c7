"""From bytes to text."""


def decoded(data: bytes, legacy: str = "cp1252") -> str:
    """Unicode, or else an 8-bit encoding: by default Windows's superset of Latin-1."""
    import chardet

    encodings = ["utf-8", "utf-8-sig", "utf-16", legacy]
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=encodings, no_match_encoding=legacy
    )
    return data.decode(found["encoding"] or "utf-8-sig", errors="replace")

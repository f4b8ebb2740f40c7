"""The SQLite file, and `Session`: every action that a user can take."""

from descant_sessions.session import Session

__all__ = ["Session"]

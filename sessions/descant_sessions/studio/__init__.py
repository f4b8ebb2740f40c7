"""The melody being worked on, and everything that can be done to it."""

from descant_sessions.studio.studio import Studio

__all__ = ["Studio"]

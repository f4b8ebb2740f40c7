"""Rating melodies: blind studies, their analysis, and what they teach the composer."""

from descant_sessions.studies.actions import Studies
from descant_sessions.studies.room import Room, Slot
from descant_sessions.studies.sitting import Sitting
from descant_sessions.studies.study import Study
from descant_sessions.studies.taste import Appraisal

__all__ = ["Appraisal", "Room", "Sitting", "Slot", "Studies", "Study"]

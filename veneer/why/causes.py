"""An answer: one cause, and one cure."""

from enum import StrEnum
from typing import NamedTuple

UNKNOWN = "unknown"
HOURS_A_MONTH = 730
PATIENCE = 180  # seconds. Until then, a node that is starting or a pod that waits for one isn't stuck


class State(StrEnum):
    NEVER_READY = "never-ready"
    STAYS = "stays"
    DRIFTED = "drifted"
    REPLACED = "replaced"
    PENDING = "pending"


class Cause(NamedTuple):
    id: str
    message: str  # it leaves out the object's name, so that those with the same cause read alike
    cure: str
    passing: bool = False  # it is normal for a while

    def after(self, lead: str) -> "Cause":
        return self._replace(message=f"{lead} {self.message}")


class Finding(NamedTuple):
    about: str  # as in NodeClaim/web-x1
    state: State
    cause: Cause
    dollars_per_month: float = 0
    stuck: bool = True  # it is worth listing unasked
    node: str = ""
    pool: str = ""
    waits_for: str = ""  # what holds a drifted node up, as a cause's id
    veneer: str = ""  # Veneer's part in it


def sentence(text: str) -> str:
    return text.strip().rstrip(".") + "."

"""What Karpenter has said about an object, in conditions and Events."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from veneer.karpenter.fields import Json, field, mappings
from veneer.text import clip
from veneer.times import parse_timestamp

POD_REASONS = FAILED_SCHEDULING, NOMINATED = "FailedScheduling", "Nominated"
_LONGEST_QUOTE = 400


class Statement(NamedTuple):
    reason: str = ""
    message: str = ""
    time: float = 0
    status: str = ""  # of a condition

    @property
    def holds(self) -> bool:
        return self.status == "True"

    @property
    def quoted(self) -> str:
        return f'"{clip((self.message or self.reason).rstrip("."), _LONGEST_QUOTE)}"'


def conditions(raw: Json) -> dict[str, Statement]:
    return {
        str(each.get("type")): Statement(
            str(each.get("reason") or ""),
            str(each.get("message") or ""),
            parse_timestamp(each.get("lastTransitionTime")) or 0,
            str(each.get("status")),
        )
        for each in mappings(raw, "status.conditions")
    }


class Event(NamedTuple):
    about: str  # Kind/name, or Pod/namespace/name
    said: Statement


def parse_event(raw: Json) -> Event:
    subject = field(raw, "involvedObject", dict)
    namespace = subject.get("namespace") if subject.get("kind") == "Pod" else ""
    times = (
        field(raw, "series", dict).get("lastObservedTime"),
        raw.get("lastTimestamp"),
        raw.get("eventTime"),
    )
    when = next(filter(None, times), None) or field(raw, "metadata", dict).get("creationTimestamp")
    return Event(
        "/".join(filter(None, (subject.get("kind"), namespace, subject.get("name")))),
        Statement(field(raw, "reason", str), field(raw, "message", str), parse_timestamp(when) or 0),
    )


class Testimony:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self._said: dict[str, list[Statement]] = defaultdict(list)
        for about, said in events:
            # kube-scheduler uses the same reason, to say that no running node will do.
            if said.reason != FAILED_SCHEDULING or said.message.startswith("Failed to schedule pod"):
                self._said[about].append(said)

    def latest(self, about: Iterable[str], *reasons: str, since: float = 0) -> Statement | None:
        said = (each for name in about for each in self._said.get(name, ()))
        fitting = (each for each in said if each.reason in reasons and each.time >= since)
        return max(fitting, key=lambda each: each.time, default=None)

    def all(self, reason: str, since: float) -> dict[str, Statement]:
        """The latest about each object."""
        latest = {about: self.latest([about], reason, since=since) for about in self._said}
        return {about: said for about, said in latest.items() if said}

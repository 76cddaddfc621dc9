"""Tells the user of each change and each problem once, in the log and as an Event."""

import logging
from collections.abc import Iterable, Iterator

from veneer.config import Config
from veneer.reconciler.apply import Failure
from veneer.reconciler.diff import Write
from veneer.reconciler.events import EventSender
from veneer.savings.steering.decisions import Decision
from veneer.savings.steering.overlays import REASON, is_composed, name_of, target_of
from veneer.savings.steering.problems import Problem, Subject, overlay_subject

log = logging.getLogger(__name__)

STALE_DATA = Problem(
    None, "DataUnknown", "Lumina's data for this account and region is stale or missing. Run `veneer doctor`."
)

_PAST = {"create": "Created", "update": "Updated", "delete": "Deleted"}
_WORTH_A_WARNING = {
    "data_unknown": (
        "DataUnknown",
        "Lumina's figures are stale or missing, so it goes after staleGrace. Run `veneer doctor`.",
    ),
    "resting": (
        "ConsolidationLoop",
        "Its discount kept moving nodes back and forth in a single zone, so it stays away for some hours.",
    ),
}


class Reporter:
    def __init__(self, config: Config, events: EventSender) -> None:
        self._config = config
        self._events = events
        self._standing: set[Problem] = set()

    def changes(self, writes: list[Write], decisions: list[Decision]) -> None:
        reasons = {decision.target: decision.reason for decision in decisions}
        for write in writes:
            overlay, past = write.overlay, _PAST[write.operation]
            target = target_of(overlay)
            reason = (target and reasons.get(target)) or _reason(write)
            log.info(f"{past.lower()} overlay", extra={"overlay": overlay.name, "reason": reason})
            self._events.change(
                _subject(write), f"Overlay{past}", f"{past} NodeOverlay {overlay.name}: {reason}"
            )

    def problems(self, problems: Iterable[Problem]) -> None:
        """`problems` is all that are current. One is reported again only if it goes away and returns."""
        current = set(problems)
        for subject, reason, message in current - self._standing:
            log.warning(message, extra={"problem": reason, **({"object": subject.name} if subject else {})})
            if subject:
                self._events.problem(subject, reason, message)
        self._standing = current

    def decision_problems(self, decisions: list[Decision], uids: dict[str, str]) -> Iterator[Problem]:
        for decision in decisions:
            if decision.code in _WORTH_A_WARNING and (decision.exists or decision.code == "resting"):
                name = name_of(decision.target, self._config)
                yield Problem(
                    Subject("NodeOverlay", name, uids.get(name, "")), *_WORTH_A_WARNING[decision.code]
                )


def write_problems(failures: Iterable[Failure]) -> Iterator[Problem]:
    for failure in failures:
        # A first conflict only means that our copy was a moment behind.
        if failure.status != 409 or failure.attempts > 2:
            write = failure.write
            message = f"Can't {write.operation} NodeOverlay {write.overlay.name}: {failure.error}"
            yield Problem(_subject(write) if failure.status else None, "WriteFailed", message)


def _subject(write: Write) -> Subject:
    owner = write.overlay.owner
    return Subject("NodePool", *owner) if owner else overlay_subject(write.overlay)


def _reason(write: Write) -> str:
    if write.operation != "delete":
        return write.overlay.annotations[REASON]
    return (
        "its preference or the Compute overlay is gone"
        if is_composed(write.overlay)
        else "nothing asks for it"
    )

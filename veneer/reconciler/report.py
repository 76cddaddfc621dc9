"""Tells the user of each change and each problem once, in the log and as an Event."""

import logging
from collections.abc import Iterable, Iterator, Sequence

from veneer.config import Config
from veneer.karpenter.stamps import REASON
from veneer.preferences.overlays import is_composed
from veneer.reconciler.apply import Failure
from veneer.reconciler.events import EventSender
from veneer.savings.steering.discount.commitment_overlays import carrier_of, target_of
from veneer.savings.steering.discount.settling import explain
from veneer.savings.steering.discount.thresholds import Decision
from veneer.savings.steering.problems import Problem, Subject, overlay_subject
from veneer.savings.steering.writes import AnyWrite, ClaimWrite, PoolWrite, Write
from veneer.text import count

log = logging.getLogger(__name__)

_PAST = {"create": "Created", "update": "Updated", "delete": "Deleted"}
_HELD = "Its figures are stale or missing, so it goes after staleGrace. Run `veneer doctor`."


def stale_data(source: str) -> Problem:
    return Problem(None, "DataUnknown", f"{source}'s data is stale or missing. Run `veneer doctor`.")


class Reporter:
    def __init__(self, config: Config, events: EventSender) -> None:
        self._config = config
        self._events = events
        self._standing: set[Problem] = set()

    def changes(self, writes: Sequence[AnyWrite], decisions: list[Decision]) -> None:
        reasons = {decision.target: decision.reason for decision in decisions}
        for write in writes:
            if isinstance(write, ClaimWrite):
                self._move(write)
                continue
            (kind, name), past = write.key, _PAST[write.operation]
            if isinstance(write, Write):
                target = target_of(write.overlay)
                reason, event = (target and reasons.get(target)) or _reason(write), "Overlay"
                log.info(f"{past.lower()} overlay", extra={"overlay": name, "reason": reason})
            else:
                state = f"{write.cover.state}, limit {write.cover.limit}: {write.cover.reason}"
                reason, event = "it has no nodes left" if write.operation == "delete" else state, "CoverPool"
                log.info(f"{past.lower()} cover pool", extra={"nodepool": name, "reason": reason})
            self._events.change(_subject(write), f"{event}{past}", f"{past} {kind} {name}: {reason}")

    def _move(self, write: ClaimWrite) -> None:
        claim, move = write.claim, write.move
        extra = {"nodeclaim": claim.name, "node": claim.node, "nodepool": claim.pool, "reason": write.reason}
        if move:
            log.info("moving node", extra=extra | {"purpose": move.purpose, "pods": move.pods})
            message = f"Marked {claim.node} as drifted, to move its {count(move.pods, 'pod')}: {write.reason}"
        else:
            log.info("took a mark back", extra=extra)
            message = f"Took the mark off {claim.node}: {write.reason}"
        self._events.change(_subject(write), "NodeMoving" if move else "MoveCancelled", message)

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
            name = carrier_of(decision, self._config)
            subject = Subject("NodeOverlay", name, uids.get(name, ""))
            if decision.code == "data_unknown" and decision.exists:
                yield Problem(subject, "DataUnknown", _HELD)
            if decision.settled:
                advice = "A cover pool would buy just what is covered."
                yield Problem(
                    subject, "ConsolidationLoop", f"{decision.target}: {explain(decision.settled)}. {advice}"
                )


def write_problems(failures: Iterable[Failure]) -> Iterator[Problem]:
    for failure in failures:
        # A first conflict only means that our copy was a moment behind.
        if failure.status != 409 or failure.attempts > 2:
            write = failure.write
            message = f"Can't {write.operation} {' '.join(write.key)}: {failure.error}"
            yield Problem(_subject(write) if failure.status else None, "WriteFailed", message)


def _subject(write: AnyWrite) -> Subject:
    if isinstance(write, ClaimWrite):
        return Subject("NodeClaim", write.claim.name, write.claim.uid)
    if isinstance(write, PoolWrite):
        return Subject("NodePool", write.cover.name, write.stored.uid if write.stored else "")
    owner = write.overlay.owner
    return Subject("NodePool", *owner) if owner else overlay_subject(write.overlay)


def _reason(write: Write) -> str:
    if write.operation != "delete":
        return write.overlay.annotations.get(REASON, "")
    return (
        "its preference or the Compute overlay is gone"
        if is_composed(write.overlay)
        else "nothing asks for it"
    )

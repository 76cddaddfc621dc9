"""One pass of the publisher."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from veneer.config import Config
from veneer.diagnosis import Result
from veneer.errors import InputError
from veneer.sources import Observer
from veneer.sources.aws.accuracy import check_accuracy
from veneer.sources.aws.explorer import last_settled_day
from veneer.sources.aws.org_checks import check_organization, check_sharing
from veneer.sources.aws.reader import Reader
from veneer.sources.aws.snapshot import Summary
from veneer.sources.published.encoding import ForeignError, UnreadableError, decode, encode
from veneer.sources.published.store import MissingError, store_at

_CHECKS_LAST = 3600


class Publisher:
    def __init__(
        self, config: Config, url: str, observe: Observer, clock: Callable[[], float] = time.time
    ) -> None:
        self._settings, self._url, self._clock = config.commitments, url, clock
        self._reader = Reader(config, observe, clock)
        self._store = store_at(url, lambda: self._reader.accounts.caller)
        self._resumed = False
        self._checks: Sequence[Result] = ()
        self._checked = 0.0

    def publish(self) -> Summary:
        """What could not be read is published as a gap, so that each cluster can tell what it affects."""
        if not self._resumed:
            self._resume()
        now = self._clock()
        snapshot = self._reader.read(now)
        summary = replace(snapshot.summary, checks=self._check(now), hours=self._reader.log.hours)
        self._store.put(encode(snapshot._replace(summary=summary)))
        return summary

    def _resume(self) -> None:
        """The last reading has the record of past hours. Anything else at that address is someone's data."""
        try:
            with suppress(MissingError):
                self._reader.log.hours = decode(self._store.get()).summary.hours
        except ForeignError as error:
            raise InputError(
                f"{self._url} {error}, and would be lost. Delete it, or use another URL."
            ) from None
        except UnreadableError:
            pass  # it is about to be replaced
        self._resumed = True

    def _check(self, now: float) -> Sequence[Result]:
        """Clusters have no rights to make these checks, so the results travel with the reading."""
        if not 0 <= now - self._checked < _CHECKS_LAST:
            reader, sharing = self._reader, self._settings.sharing
            self._checked = now
            self._checks = [
                check_organization(reader.accounts, sharing),
                check_sharing(reader.accounts, sharing),
            ]
            if self._settings.cost_explorer:
                self._checks += check_accuracy(reader, reader.log.on(last_settled_day(now)), now)
        return self._checks


def problems(summary: Summary) -> list[str]:
    """Why some cluster's figures will be in doubt."""
    reasons = (*(gap.why for gap in summary.gaps), *(held.doubt for held in summary.commitments))
    return [reason for reason in dict.fromkeys(reasons) if reason]

"""A cluster that reads what the publisher wrote, and asks AWS for nothing else."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from veneer.config import Config
from veneer.config.sources import group_of
from veneer.diagnosis import Result
from veneer.errors import UnavailableError
from veneer.savings.commitments.usage import Usage
from veneer.sources import Observer, stale_after
from veneer.sources.aws import view
from veneer.sources.aws.accounts import Accounts
from veneer.sources.aws.checks import check_reading
from veneer.sources.aws.snapshot import Snapshot, Summary
from veneer.sources.published.encoding import UnreadableError, decode
from veneer.sources.published.store import store_at
from veneer.times import format_duration

_CHECK = "published"
_CLOCK_SKEW = 120


class PublishedSource:
    def __init__(self, config: Config, observe: Observer, clock: Callable[[], float] = time.time) -> None:
        self.config, self._observe, self._clock = config, observe, clock
        self.config = config.in_region(config.aws.region or self._accounts.region)
        self._url = config.commitments.url
        self._store = store_at(self._url, lambda: self._accounts.caller)
        self._content: bytes | None = None
        self._last: Snapshot | None = None  # decoded from `_content`

    def read(self, instance_ids: Sequence[str] = ()) -> Usage:
        """Its census holds every instance, so it answers for any id."""
        started, now, found = time.monotonic(), self._clock(), None
        try:
            snapshot = self._fetch()
            self._require_use(snapshot.summary, now)
            usage, found = view.usage_from(snapshot, self.config, now), len(snapshot.summary.commitments)
        except UnavailableError as error:
            ended = view.ended(self._last.summary, self.config, now) if self._last else frozenset()
            usage = Usage(error=str(error), ended=ended)
        self._observe(_CHECK, time.monotonic() - started, found)
        return usage._replace(source="The publisher", stale_after=stale_after(self.config))

    def check(self) -> Iterator[Result]:
        usage, now = self.read(), self._clock()
        yield from check_reading(_CHECK, usage, self.config.aws.region, now)
        if self._last and not usage.error:
            summary = self._last.summary
            age, accounts = format_duration(now - summary.time), len(summary.accounts)
            yield Result(_CHECK, "ok", f"The reading is {age} old. Accounts in it: {accounts:,}.")
            yield from self._check_sharing(summary)
            yield from summary.checks

    @cached_property
    def _accounts(self) -> Accounts:
        return Accounts(self.config)

    def _fetch(self) -> Snapshot:
        if not self.config.aws.account_id:
            try:
                self.config = self.config.in_account(self._accounts.caller.account)
            except UnavailableError as error:
                raise UnavailableError(f"aws.accountId is not set, and AWS can't be asked. {error}") from None
        content = self._store.get()
        if self._last is None or content != self._content:
            try:
                self._last = decode(content, self.config.aws.account_id, self.config.aws.region)
            except UnreadableError as error:
                raise UnavailableError(f"{self._url} {error}.") from None
            self._content = content
        return self._last

    def _require_use(self, summary: Summary, now: float) -> None:
        """A cluster that the publisher doesn't see would never find the plan any fuller."""
        age, allowed = now - summary.time, self.config.commitments.stale_after.instances
        home, name = self.config.aws, f"The reading at {self._url}"
        if age > allowed:
            raise UnavailableError(
                f"{name} is stale: {format_duration(age)} old, and commitments.staleAfter allows "
                f"{format_duration(allowed)}. Is `veneer publish` running?"
            )
        if age < -_CLOCK_SKEW:
            raise UnavailableError(
                f"{name} is dated {format_duration(-age)} ahead. One of the clocks is wrong."
            )
        if home.account_id not in summary.accounts:
            raise UnavailableError(
                f"{name} lacks this cluster's account, {home.account_id}. "
                "Add it to the publisher's commitments.accounts, or set its commitments.memberRole."
            )
        if home.region not in summary.regions and not any(not gap.region for gap in summary.gaps):
            raise UnavailableError(
                f"{name} lacks this cluster's region, {home.region}. "
                "Add it to the publisher's commitments.regions."
            )

    def _check_sharing(self, summary: Summary) -> Iterator[Result]:
        ours = group_of(self.config.aws.account_id, summary.sharing)
        differ = any(
            self.config.shares_with(account) != (group_of(account, summary.sharing) == ours)
            for account in summary.accounts
        )
        if differ and "sharing" in self.config.commitments.model_fields_set:
            yield Result(
                _CHECK,
                "warning",
                "This cluster's commitments.sharing differs from the publisher's, which does the billing. "
                "Only commitments that both allow are used. Leave the setting out here.",
            )

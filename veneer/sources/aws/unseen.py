"""How much of the Compute plans goes to what Veneer can't see: Fargate, Lambda and unread accounts."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from pydantic import FiniteFloat, TypeAdapter

from veneer.config.sources import Commitments
from veneer.savings.commitments.usage import Kind
from veneer.sources.aws import inventory
from veneer.sources.aws.api import Api, AwsError
from veneer.sources.aws.cache import Cache
from veneer.sources.aws.daily import DAY, cache_file, keep_on_disk
from veneer.sources.aws.explorer import DAYS_COMPARED, Explorer, Watched
from veneer.sources.aws.inventory import Purchase

_NOT_ALLOWED_FOR = (
    "Fargate, Lambda and accounts that are not read may use some of what looks idle in the Compute plans. "
    "Set commitments.costExplorer or commitments.unseenDollars to allow for them."
)
_DOLLARS = TypeAdapter(FiniteFloat)


class Unseen(NamedTuple):
    dollars: float = 0  # an hour
    note: str = ""
    doubt: str = ""


class Estimator:
    def __init__(self, settings: Commitments, explorer: Explorer) -> None:
        self._settings, self._explorer = settings, explorer
        self._last: dict[str, float] = {}
        # A renewal leaves the old plan's days as the only ones that Cost Explorer has.
        self._retired: Cache[tuple[Api, str], list[Purchase]] = Cache(
            lambda key: inventory.plans(key[0], ("retired",)), lambda *_: DAY, retry=300
        )

    def estimate(self, watched: Watched, plans: Sequence[Purchase], now: float) -> Unseen:
        """For one group of accounts that share, and its active Compute plans."""
        fixed = self._settings.unseen_dollars
        if not self._settings.cost_explorer:
            return Unseen(fixed, _included(fixed) if fixed else _NOT_ALLOWED_FOR)
        name = min(api.account for api in watched.accounts)
        try:
            measured = self._explorer.unseen(watched, [*plans, *self._lately_ended(watched, plans, now)], now)
        except AwsError as error:
            return self._without_an_answer(name, error)
        if self._last.get(name) != measured:
            self._last[name] = measured
            keep_on_disk(cache_file("unseen", name), _DOLLARS.dump_json(measured))
        dollars = max(fixed, measured)
        return Unseen(dollars, _included(dollars) if round(dollars, 2) else "")

    def _lately_ended(self, watched: Watched, plans: Sequence[Purchase], now: float) -> list[Purchase]:
        active = " ".join(sorted(plan.arn for plan in plans))  # when these change, it is asked again
        owners = {plan.commitment.account for plan in plans}
        keys = [(api, active) for api in watched.accounts if api.account in owners]
        return [
            plan
            for some in self._retired.get(keys, now).found.values()
            for plan in some
            if plan.commitment.kind is Kind.COMPUTE and plan.ends > now - (DAYS_COMPARED + 2) * DAY
        ]

    def _without_an_answer(self, name: str, error: AwsError) -> Unseen:
        if name not in self._last:
            with suppress(OSError, ValueError):
                self._last[name] = _DOLLARS.validate_json(cache_file("unseen", name).read_bytes())
        if name not in self._last and "unseen_dollars" not in self._settings.model_fields_set:
            return Unseen(
                doubt=f"{error} Until Cost Explorer answers, commitments.unseenDollars can stand in."
            )
        dollars = max(self._settings.unseen_dollars, self._last.get(name, 0))
        return Unseen(dollars, f"{_included(dollars)} It could not be measured again: {error}")


def _included(dollars: float) -> str:
    return f"The Compute plans' use includes an estimated ${dollars:,.2f}/h that can't be seen."

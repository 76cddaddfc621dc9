"""Cost Explorer, which charges for each call. Its answers are kept on disk, so a restart pays nothing."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from veneer.karpenter.fields import Json
from veneer.sources.aws import calls
from veneer.sources.aws.api import Api, AwsError
from veneer.sources.aws.calls import Call
from veneer.sources.aws.inventory import Purchase

DAY = 24 * 3600
_RETRY = 3600
# A mended policy should soon take effect. "No data" is an answer, and may be charged for.
_WAITS = {"AccessDeniedException": 300, "DataUnavailableException": DAY}
_USABLE = 3 * DAY  # while newer answers fail
_DAYS_COMPARED = 7
_EC2 = "Amazon Elastic Compute Cloud - Compute"

Daily = Mapping[str, float]  # $/h, by date


class _Kept(NamedTuple):
    due: float = 0
    answered: float = 0
    answer: Mapping[str, float] = {}
    error: str = "Cost Explorer has not answered yet."


class Explorer:
    def __init__(self) -> None:
        self._kept: dict[str, _Kept] = {}
        # Unlike Path's, this doesn't raise for a user who has no home.
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
        self._folder = Path(cache, "veneer")

    def unseen(
        self, accounts: Sequence[Api], plans: Collection[Purchase], regions: Sequence[str], now: float
    ) -> float:
        """The $/h of these plans that went to anything but EC2 in these accounts and regions.

        It is the greatest of a week's daily means, since a mean hides peaks, and a full plan hides demand.
        """
        used = self._of_plans("UsedCommitment", accounts, plans, _DAYS_COMPARED, now)
        seen = []
        for api in accounts:
            covered = _matching(
                RECORD_TYPE=["SavingsPlanCoveredUsage"],
                SAVINGS_PLAN_ARN=[plan.arn for plan in plans],
                SERVICE=[_EC2],
                LINKED_ACCOUNT=[api.account],
                REGION=regions,
            )
            request = {"Filter": covered, "Metrics": ["AmortizedCost"]}
            seen.append(self._daily(api, calls.COSTS, request, "AmortizedCost", _DAYS_COMPARED, now))
        days = [day for day in used if all(day in each for each in seen)]
        if not days:
            raise AwsError("Cost Explorer has no complete day for the Compute Savings Plans yet.")
        return max(0, *(used[day] - sum(each[day] for each in seen) for day in days))

    def idle(self, accounts: Sequence[Api], plans: Collection[Purchase], days: int, now: float) -> Daily:
        return self._of_plans("UnusedCommitment", accounts, plans, days, now)

    def _of_plans(
        self, figure: str, accounts: Sequence[Api], plans: Collection[Purchase], days: int, now: float
    ) -> Daily:
        total: Counter[str] = Counter()
        for api in accounts:  # a member account sees the use of its own plans, whoever used them
            if arns := [plan.arn for plan in plans if plan.commitment.account == api.account]:
                request = {"Filter": _matching(SAVINGS_PLAN_ARN=arns)}
                total.update(self._daily(api, calls.UTILIZATION, request, figure, days, now))
        return dict(total)

    def _daily(self, api: Api, call: Call, request: Json, figure: str, days: int, now: float) -> Daily:
        def parse(row: Json) -> list[tuple[str, float]]:
            if call is calls.UTILIZATION:
                return [(row["TimePeriod"]["Start"], float(row["Utilization"][figure]) / 24)]
            return [(row["TimePeriod"]["Start"], float(row["Total"].get(figure, {}).get("Amount", 0)) / 24)]

        def ask() -> Daily:
            end = datetime.fromtimestamp(now, UTC).date() - timedelta(1)  # yesterday's are still arriving
            period = {"Start": str(end - timedelta(days)), "End": str(end)}
            return dict(api.read(call, parse, TimePeriod=period, Granularity="DAILY", **request))

        question = json.dumps([api.account, call.operation, request, figure, days])
        return self._once_a_day(hashlib.sha256(question.encode()).hexdigest()[:16], ask, now)

    def _once_a_day(self, key: str, ask: Callable[[], Daily], now: float) -> Daily:
        kept = self._kept.get(key) or self._load(key)
        if now >= kept.due:
            # Noted first, in case this process doesn't live to note the answer.
            kept = self._store(key, kept._replace(due=now + _RETRY))
            try:
                kept = self._store(key, _Kept(now + DAY, now, ask(), ""))
            except AwsError as error:
                wait = _WAITS.get(error.code, _RETRY)
                kept = self._store(key, kept._replace(due=now + wait, error=str(error)))
        if now - kept.answered > _USABLE:
            raise AwsError(kept.error or _Kept().error)
        return kept.answer

    def _load(self, key: str) -> _Kept:
        try:
            return _Kept(**json.loads((self._folder / f"costs-{key}.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return _Kept()

    def _store(self, key: str, kept: _Kept) -> _Kept:
        self._kept[key] = kept
        with suppress(OSError):  # then it lasts as long as the process
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self._folder / f"costs-{key}.json").write_text(json.dumps(kept._asdict()))
        return kept


def _matching(**dimensions: Iterable[str]) -> Json:
    terms = [{"Dimensions": {"Key": key, "Values": sorted(some)}} for key, some in dimensions.items() if some]
    return {"And": terms} if len(terms) > 1 else terms[0]

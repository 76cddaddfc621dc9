"""How old Lumina's data is. Each replica, account and region has its own age."""

from collections.abc import Iterable

from veneer.config import Config
from veneer.savings.commitments.usage import INSTANCES, PLANS
from veneer.sources import stale_after
from veneer.sources.lumina.series import Labels, Samples, account_of, is_own, region_of
from veneer.times import format_duration


class Freshness:
    def __init__(self, refreshed: Iterable[tuple[Labels, float]], config: Config, now: float) -> None:
        """`refreshed` is each freshness series, with the time at which its age was 0."""
        self.limits = stale_after(config)
        self._config, self._now = config, now
        self._newest: dict[tuple[str, str, str], float] = {}
        self.own: dict[str, float] = {}
        own = []
        for labels, when in refreshed:
            if (data_type := labels.get("data_type", "")) in self.limits:
                key = (
                    data_type,
                    account_of(labels, config),
                    "" if data_type == PLANS else region_of(labels, config),
                )
                self._newest[key] = max(when, self._newest.get(key, when))
                if is_own(labels, config):
                    self.own[data_type] = max(when, self.own.get(data_type, when))
                    own.append((labels, data_type, when))
        names = config.prometheus.labels
        luminas = {"__name__", "data_type", "account_name", names.account_id, names.region}
        self._behind: dict[str, list[Labels]] = {data_type: [] for data_type in self.limits}
        for labels, data_type, when in own:
            replica = {name: value for name, value in labels.items() if name not in luminas}
            if (
                replica
                and self._is_stale(data_type, when)
                and not self._is_stale(data_type, self.own[data_type])
            ):
                self._behind[data_type].append(replica)

    def behind(self, *data_types: str) -> list[Labels]:
        """Replicas whose data is stale while another's is fresh, by the labels that tell them apart."""
        return [replica for data_type in data_types for replica in self._behind[data_type]]

    def current(self, samples: Samples, *data_types: str) -> Samples:
        """A series is as old as its own replica's data."""
        behind = self.behind(*data_types)
        return [s for s in samples if not any(replica.items() <= s[0].items() for replica in behind)]

    def of_plans(self, account: str) -> float | None:
        return self._newest.get((PLANS, account, ""))

    def stale_elsewhere(self, owner: str, region: str | None) -> str:
        """A plan's figures rest on its owner's list of plans, and on all the instances that it reaches."""
        for (data_type, account, place), when in sorted(self._newest.items()):
            counts = (
                account == owner if data_type == PLANS else data_type == INSTANCES and region in (None, place)
            )
            if counts and self._is_stale(data_type, when):
                age = format_duration(self._now - when)
                where = f"account {account}" + (f" in {place}" if place else "")
                return f"Lumina's {data_type} data for {where} is stale: {age} old"
        return ""

    def _is_stale(self, data_type: str, when: float) -> bool:
        return self._now - when > self.limits[data_type]

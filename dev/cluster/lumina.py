"""A stand-in for Lumina: an exporter of its metrics, showing what it is told to, or what an account holds."""

import contextlib
import json
import threading
import time
from collections import Counter
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:  # the stand-in for AWS imports this module
    from dev.aws.account import Account

ACCOUNT = "111111111111"
REGION = "us-west-2"
_SAMPLING_SECONDS = 300


class Scrape:
    """One page of Lumina's metrics, built by chaining. Ages stand still unless `sampled_at` is set."""

    def __init__(self, region: str = REGION) -> None:
        self.region = region
        self.ages: dict[str, float] = {"savings_plans": 60, "reserved_instances": 60, "ec2_instances": 60}
        self.series: list[tuple[str, dict[str, str], float]] = []
        self._sampled: float | None = None

    def aged(self, **ages: float) -> Self:
        self.ages |= ages
        return self

    def sampled_at(self, when: float) -> Self:
        """Let the age of instance data count up from this time, as the real one does."""
        self._sampled = when
        return self

    def add(self, metric: str, value: float, **labels: str) -> Self:
        self.series.append((metric, {"account_id": ACCOUNT, "account_name": "main", **labels}, value))
        return self

    def compute(self, commitment: float, remaining: float | None, **labels: str) -> Self:
        return self.plan("all", commitment, remaining, **{"type": "compute", "region": "all", **labels})

    def plan(self, family: str, commitment: float, remaining: float | None, **labels: str) -> Self:
        region = labels.pop("region", self.region)
        arn = f"arn:aws:savingsplans::{ACCOUNT}:savingsplan/{len(self.series)}"
        labels = {"type": "ec2_instance", "savings_plan_arn": arn, **labels}
        self.add(
            "savings_plan_hourly_commitment", commitment, region=region, instance_family=family, **labels
        )
        if remaining is not None:
            self.add("savings_plan_remaining_capacity", remaining, **labels)
            self.add("savings_plan_utilization_percent", 100 - 100 * remaining / commitment, **labels)
        return self

    def reserved(self, instance_type: str, owned: int | None, zone: str = "") -> Self:
        """`owned` is the family's count: give it once for each family."""
        self.add(
            "ec2_reserved_instance",
            1,
            region=self.region,
            instance_type=instance_type,
            availability_zone=zone,
        )
        if owned is not None:
            family = instance_type.partition(".")[0]
            self.add("ec2_reserved_instance_count", owned, region=self.region, instance_family=family)
        return self

    def instances(
        self, count: int, instance_type: str, cost_type: str, cost: float = 0, zone: str = ""
    ) -> Self:
        for _ in range(count):
            self.add(
                "ec2_instance_hourly_cost",
                cost,
                instance_id=f"i-{len(self.series):017x}",
                region=self.region,
                instance_type=instance_type,
                availability_zone=zone or f"{self.region}a",
                lifecycle="spot" if cost_type == "spot" else "on-demand",
                cost_type=cost_type,
            )
        return self

    def refreshed_elsewhere(self, account: str, age: float) -> Self:
        for kind in self.ages:
            region = "" if kind == "savings_plans" else self.region
            self.add("lumina_data_freshness_seconds", age, account_id=account, region=region, data_type=kind)
        return self

    def freshness(self) -> Iterator[str]:
        ages = self.ages | ({"ec2_instances": time.time() - self._sampled} if self._sampled else {})
        for kind, age in ages.items():
            region = "" if kind == "savings_plans" else self.region
            labels = {"account_id": ACCOUNT, "account_name": "main", "region": region, "data_type": kind}
            yield _line("lumina_data_freshness_seconds", labels, age)

    def figures(self) -> str:
        return "".join(_line(*series) for series in sorted(self.series, key=lambda series: series[0]))

    def __str__(self) -> str:
        return self.figures() + "".join(self.freshness())


def _line(metric: str, labels: dict[str, str], value: float) -> str:
    return f"{metric}{{{','.join(f'{key}={json.dumps(text)}' for key, text in labels.items())}}} {value}\n"


def sample(account: "Account", region: str) -> Scrape:
    """As in Lumina, the oldest instances are covered first, and an RI covers only its own type."""
    page, market = Scrape(region).sampled_at(time.time()), account.market
    spare: Counter[tuple[str, str]] = Counter()  # by type and zone, which is empty for a regional RI
    owned: Counter[str] = Counter()
    for each in account.reserved[region]:
        if each["State"] == "active":
            spare[each["InstanceType"], each.get("AvailabilityZone", "")] += each["InstanceCount"]
            owned[each["InstanceType"].partition(".")[0]] += each["InstanceCount"]
    for name, zone in spare:
        page.reserved(name, owned.pop(name.partition(".")[0], None), zone)
    plans = [plan for plan in account.plans if plan["state"] == "active"]
    plans.sort(key=lambda plan: plan["savingsPlanType"] == "Compute")
    left = {plan["savingsPlanId"]: float(plan["commitment"]) for plan in plans}

    def cost(name: str, zone: str) -> tuple[str, float]:
        if places := [place for place in ((name, zone), (name, "")) if spare[place]]:
            spare[places[0]] -= 1
            return "reserved_instance", 0
        for plan in plans:
            family, price = plan.get("ec2InstanceFamily"), market.list_price(name)
            if left[plan["savingsPlanId"]] and family in (None, name.partition(".")[0]):
                share = market.plan_share[plan["savingsPlanType"]]
                drawn = min(left[plan["savingsPlanId"]], price * share)
                left[plan["savingsPlanId"]] -= drawn
                kind = "ec2_instance_savings_plan" if family else "compute_savings_plan"
                return kind, drawn + price - drawn / share
        return "on_demand", market.list_price(name)

    for instance in account.instances[region]:
        name, zone = instance["InstanceType"], instance["Placement"]["AvailabilityZone"]
        if "InstanceLifecycle" in instance:
            page.instances(1, name, "spot", market.spot_history(name, zone)[0], zone)
        else:
            page.instances(1, name, *cost(name, zone), zone)
    for plan in plans:
        dollars, remaining = float(plan["commitment"]), left[plan["savingsPlanId"]]
        if family := plan.get("ec2InstanceFamily"):
            page.plan(family, dollars, remaining)
        else:
            page.compute(dollars, remaining)
    return page


class Lumina:
    def __init__(self) -> None:
        self.scrapes = 0
        self._once: list[Scrape] = []
        self._stopped = threading.Event()
        self.show(Scrape())
        exporter = self

        class Handler(BaseHTTPRequestHandler):
            def handle(self) -> None:
                with contextlib.suppress(ConnectionError):  # a scrape that timed out
                    super().handle()

            def do_GET(self) -> None:
                body = exporter._page().encode()
                self.send_response(200)
                self.send_header("Content-Type", "text/plain; version=0.0.4")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port

    def show(self, page: Scrape | str) -> None:
        self._shown: tuple[str, Scrape | None] = (
            (page, None) if isinstance(page, str) else (page.figures(), page)
        )

    def follow(self, account: "Account", region: str = REGION) -> None:
        """Shows what the account holds now, and samples it again every five minutes."""

        def keep_sampling() -> None:
            while not self._stopped.wait(_SAMPLING_SECONDS):
                self.show(sample(account, region))

        self.show(sample(account, region))
        threading.Thread(target=keep_sampling, daemon=True).start()

    def show_once(self, page: Scrape) -> None:
        """For the next scrape only, as when Lumina is caught refilling its gauges."""
        self._once.append(page)

    def _page(self) -> str:
        self.scrapes += 1
        if self._once:
            return str(self._once.pop())
        figures, page = self._shown
        return figures + ("".join(page.freshness()) if page else "")

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

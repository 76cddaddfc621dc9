"""The planner run pass after pass, with a dictionary for a cluster and a clock that tests move."""

import tempfile

from tests.builders import catalog, config
from veneer.files.scrape import read_scrape
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.overlay import Status, parse_overlay
from veneer.reconciler.diff import diff
from veneer.savings.commitments.ledger import Ledger
from veneer.savings.planner import Observed, plan
from veneer.savings.steering.choices import Memory
from veneer.sources.lumina.scrape import usage_in

COMPUTE = "cost-aware-compute-sp-global"
M5 = "cost-aware-ec2-sp-m5-us-west-2"
M5_RI = "cost-aware-ri-m5.xlarge-us-west-2"


def requirements(overlay):
    return [str(requirement) for requirement in overlay.requirements]


class Simulated:
    def __init__(self, pools=(), stored=(), **settings):
        self.pools = list(pools)
        self.overlays = {raw["metadata"]["name"]: parse_overlay(raw) for raw in stored}
        self.claims = []
        self.writes = []
        self.now = 1_800_000_000.0
        self._settings = settings
        self.restart()

    def restart(self, **settings):
        self.config = config(**(settings or self._settings))
        self._memory, self._ledger = Memory(), Ledger()

    def reconcile(self, scrape, after=0):
        self.now += after
        self._ledger.sync(self.claims, self.now)
        pools = [parse_nodepool(raw) for raw in self.pools]
        observed = Observed(
            self.now, pools, self.overlays, self._usage(scrape), self._ledger.activity(self.now)
        )
        self.plan = plan(self.config, catalog(), observed, self._memory)
        self._memory = self.plan.memory
        for operation, overlay, stored in diff(self.plan.overlays, self.overlays):
            self.writes.append((operation, overlay.name))
            self.overlays[overlay.name] = overlay._replace(
                status=stored.status if stored else Status(created=self.now)
            )
            if operation == "delete":
                del self.overlays[overlay.name]
        return self.overlays

    @property
    def reason(self):
        [decision] = self.plan.decisions
        return decision.reason

    def _usage(self, scrape):
        if scrape is None:
            return None
        with tempfile.NamedTemporaryFile("w") as file:
            print(scrape, file=file, flush=True)
            return usage_in(read_scrape(file.name), self.config, self.now)

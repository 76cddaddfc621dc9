"""The planner run pass after pass, with a dictionary for a cluster and a clock that tests move."""

import tempfile

from tests.builders import catalog, config
from veneer.files.scrape import read_scrape
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.overlay import Status, parse_overlay
from veneer.savings.commitments.ledger import Ledger
from veneer.savings.commitments.usage import Usage
from veneer.savings.planner import Observed, plan
from veneer.savings.steering.memory import Memory
from veneer.savings.steering.patches import pool_patch
from veneer.savings.steering.writes import PoolWrite, all_writes
from veneer.sources.lumina.scrape import usage_in

COMPUTE = "cost-aware-compute-sp-global"
M5 = "cost-aware-ec2-sp-m5-us-west-2"
M5_RI = "cost-aware-ri-m5.xlarge-us-west-2"


def requirements(overlay):
    return [str(requirement) for requirement in overlay.requirements]


def patched(value, patch):
    """A JSON merge patch."""
    if not isinstance(patch, dict):
        return patch
    value = value if isinstance(value, dict) else {}
    changed = value | {key: patched(value.get(key), part) for key, part in patch.items()}
    return {key: part for key, part in changed.items() if part is not None}


class Simulated:
    def __init__(self, pools=(), stored=(), **settings):
        self.pools = list(pools)
        self.overlays = {raw["metadata"]["name"]: parse_overlay(raw) for raw in stored}
        self.claims = []
        self.daemons = []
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
        usage, activity = self.read(scrape), self._ledger.activity(self.now)
        observed = Observed(self.now, pools, dict(self.overlays), usage, activity, daemons=self.daemons)
        self.plan = plan(self.config, catalog(), observed, self._memory)
        self._memory = self.plan.memory
        for write in all_writes(self.plan, observed, self.config):
            self.writes.append((write.operation, write.key[1]))
            if isinstance(write, PoolWrite):
                self._write_pool(write.operation, write.cover, write.stored)
            else:
                self._write(write.operation, write.overlay, write.stored)
        return self.overlays

    def pool(self, name):
        return next((raw for raw in self.pools if raw["metadata"]["name"] == name), None)

    def _write(self, operation, overlay, stored):
        self.overlays[overlay.name] = overlay._replace(
            status=stored.status if stored else Status(created=self.now)
        )
        if operation == "delete":
            del self.overlays[overlay.name]

    def _write_pool(self, operation, cover, stored):
        before = self.pool(cover.name)
        self.pools = [raw for raw in self.pools if raw is not before]
        if operation != "delete":
            self.pools.append(patched(before, pool_patch(cover, stored)) if stored else cover.manifest())

    @property
    def reason(self):
        [decision] = self.plan.decisions
        return decision.reason

    def read(self, scrape):
        if scrape is None or isinstance(scrape, Usage):
            return scrape
        with tempfile.NamedTemporaryFile("w") as file:
            print(scrape, file=file, flush=True)
            return usage_in(read_scrape(file.name), self.config, self.now)

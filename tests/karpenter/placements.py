"""Seeded workloads that volumes, spread, affinity, host ports or pod ENIs tie to a place."""

import random
from dataclasses import dataclass, field

from dev.karpenter_bench.manifests import FAMILY, node_pool, one_of
from dev.karpenter_bench.market import ZONES
from tests.placing import CAPACITY, HOST, ZONE, apart, app, near, pod_of, spread, volume
from veneer.scheduling.pod_enis import POD_ENI


@dataclass
class Placement:
    name: str
    draw: random.Random
    families: tuple = ("c6i", "m6i", "r5")  # no two at one price
    capacity: tuple = ("on-demand",)
    zones: tuple = ZONES
    zones_tie: bool = False  # Karpenter picks among equally good zones at random
    rules: list = field(default_factory=list)
    replicas: int = 1
    pod: dict = field(default_factory=dict)  # more arguments of `app`
    others: list = field(default_factory=list)  # workloads that are pending at the same time
    stored: list = field(default_factory=list)  # what the cluster has beforehand

    def app(self, name, replicas, *rules, **more):
        return app(name, replicas, *rules, nodeSelector={"bench/team": self.name}, **more)

    @property
    def workloads(self):
        return [self.app(self.name, self.replicas, *self.rules, **self.pod), *self.others]

    @property
    def pool(self):
        allowed = [
            one_of(FAMILY, *self.families),
            one_of(CAPACITY, *self.capacity),
            one_of(ZONE, *self.zones),
        ]
        return node_pool(self.name, allowed, disruption={"consolidateAfter": "Never"})

    def running(self, *rules):
        """A pod on a full node in one of the pool's zones. Returns its app's name."""
        name = f"{self.name}-db"
        labels = {ZONE: self.draw.choice(self.zones), HOST: name}
        node = {"kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": {"unschedulable": True}}
        self.stored += [node, pod_of(app(name, 1, *rules), name, node=name)]
        return name


def bound_volumes(case):
    case.zones = case.draw.choice([ZONES, ZONES[:2]])
    case.pod["claims"] = [f"{case.name}-{n}" for n in range(case.draw.choice([1, 1, 2]))]
    case.stored += [each for name in case.pod["claims"] for each in volume(name, case.draw.choice(ZONES))]


def new_volume(case):
    storage_class = {
        "kind": "StorageClass",
        "metadata": {"name": case.name},
        "provisioner": "ebs.csi.aws.com",
        "volumeBindingMode": "WaitForFirstConsumer",
        "allowedTopologies": [
            {"matchLabelExpressions": [{"key": ZONE, "values": [case.draw.choice(ZONES)]}]}
        ],
    }
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"metadata": {"name": case.name}, "spec": spec | {"storageClassName": case.name}}
    case.stored += [storage_class, {"kind": "PersistentVolumeClaim", **claim}]
    case.replicas, case.pod["claims"] = 1, [case.name]


def zone_spread(case):
    more = case.draw.choice([{}, {}, {"skew": 2}, {"soft": True}, {"minDomains": 4}])
    case.zones, case.zones_tie = case.draw.choice([ZONES, ZONES, ZONES[:2]]), True
    case.rules.append(spread(ZONE, case.name, **more))


def capacity_spread(case):
    case.capacity = ("spot", "on-demand")
    case.replicas = case.draw.choice([2, 4])  # an odd one would go to either
    case.rules.append(spread(CAPACITY, case.name))


def same_zone(case):
    case.zones_tie = True
    case.rules.append(near(ZONE, case.name))


def different_zones(case):
    case.zones_tie = True
    case.rules.append(apart(ZONE, case.name))


def beside_a_running_pod(case):
    case.rules.append(near(ZONE, case.running()))


def away_from_a_running_pod(case):
    case.zones = ZONES[1:]
    if case.draw.random() < 0.5:
        case.rules.append(apart(ZONE, case.running()))
    else:
        case.running(apart(ZONE, case.name))


def host_spread(case):
    case.rules.append(spread(HOST, case.name, skew=case.draw.choice([1, 2])))


def different_nodes(case):
    case.rules.append(apart(HOST, case.name, soft=case.draw.random() < 0.3))


def with_another_workload(case):
    rule = case.draw.choice([near, apart])
    case.others.append(case.app(f"{case.name}-side", 1, rule(HOST, case.name), cpu="100m", memory="100Mi"))


def host_port(case):
    case.pod["ports"] = [80]
    if case.draw.random() < 0.4:
        daemon = case.app(case.name, 1, ports=[case.draw.choice([80, 443])], cpu="50m", kind="DaemonSet")
        daemon["spec"] = {
            "selector": {"matchLabels": {"app": "agent"}},
            "template": daemon["spec"]["template"],
        }
        daemon["spec"]["template"]["metadata"]["labels"] = {"app": "agent"}
        case.stored.append(daemon)


def pod_enis(case):
    case.replicas = case.draw.choice([3, 10, 20])
    case.pod |= {"cpu": "50m", "memory": "50Mi", "more": {POD_ENI: "1"}}


BY_ZONE = (
    bound_volumes,
    new_volume,
    zone_spread,
    capacity_spread,
    same_zone,
    different_zones,
    beside_a_running_pod,
    away_from_a_running_pod,
)
BY_NODE = (host_spread, different_nodes, with_another_workload, host_port)
KINDS = (*BY_ZONE, zone_spread, *BY_NODE, pod_enis)


def placement(seed):
    """Seeds take the kinds in turn. A third of those that choose a zone also get a rule about nodes."""
    draw, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    case = Placement(f"place-{seed}", draw, replicas=draw.randint(2, 5))
    case.pod = {
        "cpu": draw.choice(["250m", "1", "1900m", "3500m"]),
        "memory": draw.choice(["512Mi", "3Gi", "7Gi"]),
    }
    kind(case)
    if kind in BY_ZONE and draw.random() < 1 / 3:
        draw.choice(BY_NODE)(case)
    # Spot prices differ by zone, so a zone that is picked at random would change the type too.
    if not case.zones_tie and draw.random() < 0.5:
        case.capacity = ("spot", "on-demand")
    return case

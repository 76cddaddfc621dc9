"""What the webhook's changes, and its restraint, do to a running Karpenter."""

from dev.bench.admission.server import register
from dev.cluster.control_plane import NODECLAIMS, NODEPOOLS
from dev.cluster.processes import wait_until
from dev.karpenter_bench.watching import condition
from tests.builders import GUARDRAILS, pool, requirement

HELD = {"consolidateAfter": "Never", "budgets": [{"nodes": "0"}]}  # a drifted node stays to be seen


def create(cluster, *pools):
    for each in pools:
        cluster.plane.request("POST", NODEPOOLS, each).raise_for_status()
    cluster.karpenter.wait_for_prices()


def offered(cluster, instance):
    """The hypervisors and the sizes in the request to EC2."""
    products = [cluster.account.products[offer.instance_type] for offer in instance.fleet.offers]
    return {p.hypervisor for p in products} | {p.name.partition(".")[2] for p in products}


def test_a_fixed_pool_is_never_offered_a_xen_or_small_type(cluster, hooks, launch):
    capacity_types = ("spot", "on-demand")
    create(cluster, *(pool(f"unfixed-{kind}", f"capacity In {kind}") for kind in capacity_types))
    register(cluster.plane, hooks)
    create(cluster, *(pool(f"fixed-{kind}", f"capacity In {kind}") for kind in capacity_types))

    for kind in capacity_types:
        [unfixed], [fixed] = launch(f"unfixed-{kind}"), launch(f"fixed-{kind}")
        assert {"xen", "medium"} <= offered(cluster, unfixed)
        assert not {"xen", "medium"} & offered(cluster, fixed)


def test_edits_to_an_old_pool_drift_nothing(cluster, hooks, launch):
    def claim(name):
        [found] = cluster.plane.items(f"{NODECLAIMS}?labelSelector=karpenter.sh/nodepool={name}")
        return found

    def edit(name, change):
        cluster.plane.request("PATCH", f"{NODEPOOLS}/{name}", change).raise_for_status()

    def require(*texts):
        return {"spec": {"template": {"spec": {"requirements": [requirement(text) for text in texts]}}}}

    create(cluster, *(pool(name, "family In m4", disruption=HELD) for name in ("old", "narrowed")))
    for name in ("old", "narrowed"):
        [instance] = launch(name)
        assert instance.offer.instance_type == "m4.large"
    wait_until(lambda: all(condition(claim(n), "Initialized") for n in ("old", "narrowed")), "the nodes", 90)
    register(cluster.plane, hooks)

    edit("old", {"spec": {"limits": {"cpu": "100"}, "weight": 10}})
    edit("old", {"metadata": {"annotations": {"veneer.io/preference.1": "instance-size=xlarge adjust=-5%"}}})
    edit("old", require("family In m4 m5"))
    # The guardrails, added by hand to its twin, show that Karpenter has had the time to find drift.
    edit("narrowed", require("family In m4 m5", *GUARDRAILS))
    wait_until(lambda: condition(claim("narrowed"), "Drifted"), "the twin's node to drift", 90)
    assert not condition(claim("old"), "Drifted")

"""Helpers for tests of the chart, rendered or running."""

import json
import subprocess
import time

import yaml

from dev.cluster.control_plane import NODECLAIMS, NODEOVERLAYS, NODEPOOLS
from dev.cluster.lumina import ACCOUNT, REGION
from dev.cluster.processes import direct_session, wait_until
from dev.cluster.programs import program
from dev.cluster.release import CHART, NAMESPACE
from tests import forking
from tests.builders import GUARDRAILS, nodeclaim, pool
from veneer.config.section import merged
from veneer.karpenter.nodeclaim import HASH, MARKED_AT, TRUE_HASH
from veneer.times import format_timestamp

AWS = {"config": {"aws": {"accountId": ACCOUNT, "region": REGION}}}
COMPUTE = "cost-aware-compute-sp-global"
ARM = "kubernetes.io/arch=arm64 adjust=-20%"


def template(values="", *flags, release="veneer"):
    """`values` is the text of a values file."""
    argv = [program("helm"), "template", release, CHART, "--namespace=veneer", "--values=-", *flags]
    return subprocess.run(argv, input=values, capture_output=True, text=True)


def manifests(result):
    assert result.returncode == 0, result.stderr
    documents = filter(None, yaml.safe_load_all(result.stdout))
    return {(document["kind"], document["metadata"]["name"]): document for document in documents}


def render(**values):
    return manifests(template(json.dumps(merged(AWS, values))))


def eager(prometheus):
    """Settings under which a change in Lumina shows within seconds."""
    return {
        "prometheusUrl": prometheus.url,
        "reconcileInterval": "1s",
        "overlays": {"computeSavingsPlan": {"minBelowThresholdDuration": "0"}},
    }


def create(plane, manifest):
    response = plane.request("POST", NODEPOOLS, manifest)
    assert response.status_code == 201, response.text


def covered_pool(name, *requirements):
    manifest = pool(name, "category In m", "capacity In spot on-demand", *requirements)
    manifest["metadata"]["annotations"] = {"veneer.io/cover-cpu": "64"}
    return manifest


def cover_node(plane, name):
    claim = nodeclaim(f"{name}-1")
    claim["metadata"]["labels"]["karpenter.sh/nodepool"] = name
    assert plane.request("POST", NODECLAIMS, claim).status_code == 201


def marked_node(plane, name):
    """As cover.move leaves it until Karpenter acts. Its true hash is "true"."""
    claim, mark = nodeclaim(name), MARKED_AT + format_timestamp(int(time.time()))
    claim["metadata"]["annotations"] = {HASH: mark, TRUE_HASH: "true"}
    assert plane.request("POST", NODECLAIMS, claim).status_code == 201


def notes_of(plane, claim):
    return plane.request("GET", f"{NODECLAIMS}/{claim}").json()["metadata"]["annotations"]


def cover_limits(plane):
    """Each cover pool's limit, in vCPUs."""
    covers = plane.items(f"{NODEPOOLS}?labelSelector=app.kubernetes.io/managed-by=veneer")
    return {item["metadata"]["name"]: int(item["spec"]["limits"]["cpu"]) for item in covers}


def open_two_cover_pools(plane):
    """Returns the name of the one that has a node."""
    for name in ("busy", "empty"):
        create(plane, covered_pool(name, *GUARDRAILS))
    wait_until(lambda: sum(map(bool, cover_limits(plane).values())) == 2, "two open cover pools", 90)
    cover_node(plane, "busy--1-compute")
    return "busy--1-compute"


def annotate(plane, name, annotations):
    return plane.request("PATCH", f"{NODEPOOLS}/{name}", {"metadata": {"annotations": annotations}})


def overlay_names(plane):
    return {item["metadata"]["name"] for item in plane.items(NODEOVERLAYS)}


def await_overlays(plane, names):
    wait_until(lambda: overlay_names(plane) == set(names), f"exactly {len(names)} overlays", 90)


def leads(pod):
    with direct_session() as session:
        page = session.get(f"http://127.0.0.1:{pod.ports['metrics']}/metrics", timeout=10).text
    return "\nveneer_leader 1.0" in page


def leader(release):
    def sole():
        leading = [pod for pod in release.pods("reconciler") if pod.ready and leads(pod)]
        return leading[0] if len(leading) == 1 else None

    return wait_until(sole, "one leader", 60)


def rights(plane, account, namespace):
    """What the API server says that the account may do, beyond asking about itself."""
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SelfSubjectRulesReview",
        "spec": {"namespace": namespace},
    }
    user = f"--as=system:serviceaccount:{NAMESPACE}:{account}"
    answer = plane.kubectl("create", "--validate=false", "-ojson", "-f-", user, input=json.dumps(review))
    found = {}
    for rule in json.loads(answer.stdout)["status"]["resourceRules"]:
        for resource in rule["resources"]:
            for name in rule.get("resourceNames", [""]):
                found.setdefault(f"{resource}/{name}".rstrip("/"), set()).update(rule["verbs"])
    return {resource: verbs for resource, verbs in found.items() if not resource.startswith("selfsubject")}


def veneer(plane, *args, **options):
    return forking.run("veneer", *args, "--kubeconfig", plane.kubeconfig, **options)

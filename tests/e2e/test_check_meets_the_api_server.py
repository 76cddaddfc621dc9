"""`check` refuses what the API server refuses, on pools, classes and overlays that are damaged at random.

The project's own small CRDs take much that Karpenter's refuse. So only with the real ones, from
VENEER_REFERENCE_DIR, must `check` also accept what the API server accepts.
"""

import copy
import json
import os
import random
import re
from collections import Counter
from functools import reduce
from operator import getitem

import pytest

from tests.builders import node_class, overlay, places, pool, requirement
from tests.judging import run

CASES = 200  # of each kind
TAGS = {"tags": {"use": "nodes"}}
TAINT = {"key": "example.com/a", "value": "b", "effect": "NoSchedule"}
BUDGETS = [
    {"nodes": "10%"},
    {"nodes": "0", "schedule": "0 9 * * 1", "duration": "8h", "reasons": ["Drifted"]},
]
VOLUME = {"volumeSize": "50Gi", "volumeType": "gp3", "encrypted": True, "iops": 3000}


def full_pool(**spec):
    listed = (requirement("family In m6i c6i", minValues=2), "cpu Gt 3", "capacity In spot", "zone NotIn a")
    made = pool("web", *listed, labels={"team": "a"}, **spec)
    made["metadata"] |= {"labels": {"example.com/owner": "a"}, "annotations": {"note": "b"}}
    made["spec"]["template"]["metadata"]["annotations"] = {"note": "b"}
    made["spec"]["template"]["spec"] |= {
        "taints": [TAINT],
        "startupTaints": [{"key": "starting", "effect": "NoExecute"}],
        "expireAfter": "72h",
        "terminationGracePeriod": "1h",
    }
    return made


SOUND = {
    "nodepools": [
        full_pool(
            weight=10,
            limits={"cpu": 100, "memory": "1Ti"},
            disruption={"consolidationPolicy": "WhenEmpty", "consolidateAfter": "1m", "budgets": BUDGETS},
        ),
        full_pool(replicas=2, limits={"nodes": 3}),
    ],
    "ec2nodeclasses": [
        node_class(
            amiFamily="AL2023",
            blockDeviceMappings=[{"deviceName": "/dev/xvda", "rootVolume": True, "ebs": VOLUME}],
            metadataOptions={
                "httpTokens": "required",
                "httpPutResponseHopLimit": 2,
                "httpEndpoint": "enabled",
            },
            kubelet={"maxPods": 58},
            tags={"team": "a"},
            userData="echo",
            detailedMonitoring=True,
        ),
        node_class(
            role=None,
            instanceProfile="nodes",
            amiFamily="Custom",
            amiSelectorTerms=[{"id": "ami-1"}, {"name": "base-*", "owner": "self"}, {"ssmParameter": "/a"}],
            subnetSelectorTerms=[{"id": "subnet-1"}, TAGS],
            securityGroupSelectorTerms=[{"name": "nodes"}],
            capacityReservationSelectorTerms=[{"id": "cr-1"}, TAGS | {"ownerID": "111122223333"}],
            blockDeviceMappings=[{"ebs": {"snapshotID": "snap-1", "volumeInitializationRate": 200}}],
            networkInterfaces=[
                {"networkCardIndex": 0, "deviceIndex": 0, "interfaceType": "interface"},
                {"networkCardIndex": 0, "deviceIndex": 1, "interfaceType": "efa-only"},
            ],
            placementGroupSelector={"name": "near"},
            connectionTracking={"udpTimeout": 45},
            cpuOptions={"nestedVirtualization": "enabled"},
            instanceStorePolicy="RAID0",
            ipPrefixCount=1,
        ),
    ],
    "nodeoverlays": [
        overlay("cheap", "family In m6i", "pool NotIn a", "cpu Lt 9", priceAdjustment="-20%", weight=5),
        overlay("fixed", "capacity In spot", price="0.25", capacity={"example.com/fuse": 1}),
    ],
}
VALUES = [
    *(None, "", [], {}, True, 0, 1, -1, 51, 101, 1.5, 2.0, 20_000, ["a"], [1], {"a": "b"}, "x" * 64),
    *("a", "My Pool", "a_b", "a/b", "-a", "1", "-1", "30d", "1h30m", "30s", "Never", "100%", "101%", "+5%"),
    *("-100.0%", "1.5Gi", "70000Gi", "@daily", "* * *", "In", "Exists", "Gte", "in", "AL2", "al2@latest"),
    *("windows2022@v1", "karpenter.k8s.aws/v1", "karpenter.sh/nodepool", "kubernetes.io/hostname"),
    *("karpenter.k8s.aws/instance-tenancy", "karpenter.k8s.aws/instance-famly", "kubernetes.io/cluster/a"),
]
KEYS = [*(each for each in VALUES if isinstance(each, str)), "cpu", "pods"]
# What the API server stores, and Karpenter's own validation then refuses.
KARPENTER_REFUSES = re.compile(
    r"""requirements\[\d+\]\.values\[\d+\]\ is\ ".*":\ it\ must\ be\ at\ most\ 63
    | requirements\[\d+\]\.values\ must\ have
    | requirements\[\d+\]\.key\ is\ no\ label's\ key
    | requirements\[\d+\]\ lists\ fewer\ values
    | template\.metadata\.labels\[.*\]\ is\ no\ label's\ key
    | aints\[\d+\]\ repeats
    | aints\[\d+\]\.(key|value)\ is\ "x{61}""",
    re.VERBOSE,
)


def at(manifest, path):
    return reduce(getitem, path, manifest)


def damaged(originals, chance):
    manifest = json.loads(json.dumps(chance.choice(originals)))
    for _ in range(chance.choice((1, 1, 2))):
        *above, last = chance.choice([p for p in places(manifest) if len(p) > 1])
        parent, other = at(manifest, above), chance.choice(originals)
        match chance.choice(("remove", "replace", "replace", "move", "graft")):
            case "remove":
                del parent[last]
            case "replace":
                parent[last] = copy.deepcopy(chance.choice(VALUES))
            case "move" if isinstance(parent, dict):
                parent[chance.choice(KEYS)] = parent.pop(last)
            case "graft" if isinstance(parent, dict):  # a field that is sound elsewhere
                alike = [p for p in places(other) if len(p) == len(above) + 1 and isinstance(p[-1], str)]
                path = chance.choice(alike or [("kind",)])
                parent[path[-1]] = copy.deepcopy(at(other, path))
            case _:
                parent.append(copy.deepcopy(parent[last]))
    return manifest


def as_kubectl_sends(manifest):
    """It writes 2.0 as 2."""
    return json.loads(json.dumps(manifest), parse_float=lambda text: json.loads(text.removesuffix(".0")))


def verdicts_of_check(manifests, folder):
    """For each manifest, the messages that refuse it, and whether a field is called stray."""
    for number, manifest in enumerate(manifests):
        (folder / f"{number}.json").write_text(json.dumps(manifest))
    # No webhook stands before this API server, so none may add the requirements that a pool lacks.
    (settings := folder / "settings").write_text("network: {mode: overlay}")
    report = json.loads(run("check", "-o", "json", "--allow-empty", "--config", settings, folder).stdout)
    errors, strays = [[] for _ in manifests], Counter()
    for each in (*report["nodePools"], *report["others"], *report["unjudged"]):
        number = int(re.search(r"(\d+)\.json", each["source"])[1])
        for finding in each.get("findings", [each | {"rule": "schema"}]):
            if finding["rule"] == "schema" and finding["severity"] == "error":
                errors[number].append(finding["message"])
            strays[number] += "dropped or refused" in finding["message"]
    return [(said, bool(strays[number])) for number, said in enumerate(errors)]


@pytest.mark.parametrize("plural", SOUND)
def test_check_and_a_dry_run_agree(session_plane, tmp_path, plural):
    chance, originals = random.Random(plural), SOUND[plural]
    manifests = [*originals, *(damaged(originals, chance) for _ in range(CASES))]
    real_crds, disagreements, outcomes = "VENEER_REFERENCE_DIR" in os.environ, [], Counter()
    for manifest, (errors, stray) in zip(manifests, verdicts_of_check(manifests, tmp_path), strict=True):
        path = f"/apis/{manifest['apiVersion']}/{plural}?dryRun=All"
        answer = session_plane.request("POST", path, as_kubectl_sends(manifest))
        outcomes[answer.ok] += 1
        if not answer.ok:
            agrees = bool(errors)
        elif real_crds or manifest in originals:
            dropped = "unknown field" in answer.headers.get("Warning", "")
            agrees = all(map(KARPENTER_REFUSES.search, errors)) and (errors or stray == dropped)
        else:
            agrees = True
        if not agrees:
            said = answer.headers.get("Warning") if answer.ok else answer.json()["message"]
            disagreements.append({"check": errors, "server": said, "manifest": manifest})
    assert disagreements == []
    assert min(outcomes[True], outcomes[False]) > (CASES / 10 if real_crds else 0)

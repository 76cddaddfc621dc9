import pytest

from veneer.files.catalog import load_catalog
from veneer.karpenter.labels import ARCH, CAPACITY_TYPE, OS, ZONE
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.requirements import Requirement
from veneer.scheduling.drift import Change, class_changes, narrowed, template_changes, unmet

FAMILY = "karpenter.k8s.aws/instance-family"
A, B = ({"key": key, "effect": "NoSchedule"} for key in "ab")
AUTO_MODE = {"nodeClassRef": {"group": "eks.amazonaws.com"}}


def template(metadata=None, **spec):
    return {"template": {"metadata": metadata, "spec": spec}}


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        (template(), template(expireAfter="43200m") | {"weight": 5}, None),
        (template(), template({}, requirements=[{"key": "a", "operator": "Exists"}]), None),
        (template(taints=[A, B]), template(taints=[B | {"value": ""}, A]), None),
        (template(), template(expireAfter="Never"), "spec.expireAfter"),
        (template(**AUTO_MODE), template(**AUTO_MODE, expireAfter="336h"), None),
        (template(**AUTO_MODE), template(**AUTO_MODE, expireAfter="720h"), "spec.expireAfter"),
        (template(), template(taints=[]), "spec.taints"),
        (template(), template(terminationGracePeriod="0s"), "spec.terminationGracePeriod"),
        (template({"labels": {"a": "b"}}), template({"labels": {"a": "b", "value": ""}}), "metadata.labels"),
        ({"template": 3}, template(nodeClassRef={"name": "other"}), "spec.nodeClassRef"),
    ],
)
def test_template(old, new, changed):
    assert template_changes(old, new) == ([f"spec.template.{changed}"] if changed else [])


def alias(name):
    return {"amiSelectorTerms": [{"alias": name}]}


def disk(size, **more):
    return {"blockDeviceMappings": [{"ebs": {"volumeSize": size}, **more}]}


def selecting(kind, *ids):
    return {f"{kind}SelectorTerms": [{"id": each} for each in ids]}


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        (alias("al2023@latest"), alias("al2023@latest") | {"amiFamily": "AL2023", "ipPrefixCount": 1}, []),
        ({}, {"metadataOptions": {"httpTokens": "required"}, "kubelet": {}}, []),
        (disk("1Ti"), disk("1024Gi", rootVolume=False), []),
        (selecting("subnet", "a"), selecting("subnet", "b", "a"), []),
        (selecting("subnet", "a", "b"), selecting("subnet", "a"), [("subnetSelectorTerms", False)]),
        (
            selecting("securityGroup", "a"),
            selecting("securityGroup", "a", "b") | {"detailedMonitoring": False},
            [("detailedMonitoring", True), ("securityGroupSelectorTerms", False)],
        ),
        ({}, {"kubelet": {"maxPods": 50}}, [("kubelet", True)]),
        (alias("al2023@v1"), alias("al2023@v2"), [("amiSelectorTerms", True)]),
        (alias("al2023@latest"), alias("al2023@v2"), [("amiSelectorTerms", False)]),
        (alias("al2@latest"), alias("al2023@latest"), [("amiFamily", True), ("amiSelectorTerms", False)]),
    ],
)
def test_class(old, new, changes):
    assert class_changes(old, new) == [Change(f"spec.{name}", certain) for name, certain in changes]


def test_a_node_without_a_label_meets_only_negative_requirements():
    negative = [Requirement("team", "NotIn", ("a",)), Requirement("gpu", "DoesNotExist")]
    assert (
        unmet([*negative, Requirement(ARCH, "In", ("arm64",))], {"beta.kubernetes.io/arch": "arm64"}) is None
    )
    assert unmet([*negative, wanted := Requirement("team", "Exists")], {}) == wanted


@pytest.mark.parametrize(
    ("old", "new", "replaces"),
    [
        ((FAMILY, "In", ("m5", "c5")), (FAMILY, "In", ("m5",)), True),
        ((FAMILY, "In", ("m5",)), (FAMILY, "In", ("m5", "c5")), False),
        ((FAMILY, "In", ("m5",)), (ARCH, "In", ("amd64",)), False),
        ((FAMILY, "In", ("m5",)), (OS, "In", ("linux",)), False),
        ((FAMILY, "In", ("m5",)), (CAPACITY_TYPE, "In", ("spot",)), True),
        ((FAMILY, "In", ("m5",)), (ZONE, "NotIn", ("a",)), True),
        ((FAMILY, "In", ("m5",)), ("team", "Exists"), True),
        ((FAMILY, "In", ("m5",)), ("team", "NotIn", ("a",)), False),
        ((ZONE, "In", ("a",)), (ZONE, "In", ("a", "b")), False),
        (("rank", "Gt", ("3",)), ("rank", "Gt", ("2",)), False),
        (("rank", "Gt", ("3",)), ("rank", "Gt", ("4",)), True),
    ],
)
def test_requirements(old, new, replaces):
    pools = [
        parse_nodepool({"spec": template(requirements=[Requirement(*r).manifest()])}) for r in (old, new)
    ]
    assert narrowed(*pools, load_catalog()) == [Requirement(*new)] * replaces

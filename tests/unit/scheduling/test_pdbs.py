import pytest

from veneer.karpenter.fields import SchemaError
from veneer.scheduling.pdbs import declared_replicas, parse_pdb, selected_pods

LABELS = {"app": "db"}


def pdb(**spec):
    metadata = {"namespace": "shop", "name": "db"}
    return parse_pdb({"metadata": metadata, "spec": {"selector": {"matchLabels": LABELS}, **spec}})


@pytest.mark.parametrize(
    ("spec", "pods", "reason"),
    [
        ({"maxUnavailable": 0}, None, "maxUnavailable is 0"),
        ({"maxUnavailable": "0%"}, 3, "maxUnavailable is 0%"),
        ({"maxUnavailable": "1%"}, 1, None),
        ({"minAvailable": "100%"}, None, "minAvailable is 100%"),
        ({"minAvailable": "80%"}, 4, "minAvailable is 80%, of 4 pods"),
        ({"minAvailable": "80%"}, 5, None),
        ({"minAvailable": 1}, 1, "minAvailable is 1, of 1 pod"),
        ({"minAvailable": 1}, None, None),
        ({"minAvailable": 1}, 0, None),
        ({}, 2, "it sets neither minAvailable nor maxUnavailable"),
        ({"maxUnavailable": 0, "selector": None}, 2, None),
    ],
)
def test_what_blocks_for_ever(spec, pods, reason):
    assert pdb(**spec).blocks_for_ever(pods) == reason


def test_selectors():
    assert pdb().selects("shop", LABELS | {"tier": "a"})
    assert not pdb().selects("other", LABELS)
    assert pdb(selector={}).selects("shop", {})
    assert not pdb(selector=None).selects("shop", LABELS)
    others = pdb(selector={"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["db"]}]})
    assert [others.selects("shop", labels) for labels in (LABELS, {})] == [False, True]


def test_a_bad_amount_is_named():
    with pytest.raises(SchemaError, match=r"spec\.minAvailable"):
        pdb(minAvailable="half")


def test_pods_are_counted_only_when_no_autoscaler_may_change_them():
    def workload(kind, name, **spec):
        spec["template"] = {"metadata": {"labels": LABELS}}
        return {"kind": kind, "metadata": {"namespace": "shop", "name": name}, "spec": spec}

    def counted(*objects):
        return selected_pods(pdb(), declared_replicas(objects))

    fixed = workload("Deployment", "a", replicas=1)
    assert counted(fixed, workload("StatefulSet", "b", replicas=2)) == 3
    assert counted(fixed, workload("Deployment", "b")) is None
    assert counted(fixed, workload("HorizontalPodAutoscaler", "h", scaleTargetRef={"name": "a"})) is None
    assert counted() is None

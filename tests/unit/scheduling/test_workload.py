import pytest

from tests.launches import deployment
from veneer.karpenter.fields import SchemaError
from veneer.scheduling.workload import parse_workload


def container(cpu, kind="requests", **more):
    return {"resources": {kind: {"cpu": cpu}}, **more}


@pytest.mark.parametrize(
    ("spec", "millicores"),
    [
        ({"containers": [container(1), container(0.5), {}]}, 1500),
        ({"containers": [container(2, "limits")]}, 2000),
        ({"containers": [{"resources": {"limits": {"cpu": 4}, "requests": {"cpu": 1}}}]}, 1000),
        ({"containers": [container(1)], "initContainers": [container(3), container(2)]}, 3000),
        ({"containers": [container(1)], "initContainers": [container(1, restartPolicy="Always")]}, 2000),
        (
            {
                "containers": [container(1)],
                "initContainers": [container(1, restartPolicy="Always"), container(3)],
            },
            4000,
        ),
        ({"containers": [container(1)], "overhead": {"cpu": "250m"}}, 1250),
        ({"containers": [container(1)], "resources": {"requests": {"cpu": 5}}}, 5000),
    ],
)
def test_a_pods_request(spec, millicores):
    assert parse_workload({"kind": "Pod", "spec": spec}).requests["cpu"] == millicores


@pytest.mark.parametrize(("replicas", "expected"), [(None, 1), (0, 0), (7, 7)])
def test_replicas(replicas, expected):
    assert parse_workload(deployment(replicas=replicas)).replicas == expected


def test_a_cron_job_counts_its_parallelism():
    job = {"parallelism": 3, "template": deployment()["spec"]["template"]}
    assert parse_workload({"kind": "CronJob", "spec": {"jobTemplate": {"spec": job}}}).replicas == 3


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ({"memory": "4GB"}, "spec.template.spec.containers[0].resources.requests[memory]"),
        ({"containers": []}, "spec.template.spec.containers"),
        ({"replicas": -1}, "spec.replicas"),
        ({"replicas": "3"}, "spec.replicas"),
        ({"nodeSelector": {"spot": True}}, "spec.template.spec.nodeSelector[spot]"),
        ({"tolerations": [{"operator": "exists"}]}, "spec.template.spec.tolerations[0].operator"),
    ],
)
def test_a_bad_field_is_named(given, path):
    with pytest.raises(SchemaError) as caught:
        parse_workload(deployment(**given))
    assert caught.value.path == path

"""Builders for a running cluster with something stuck in it, and a way to ask `veneer why` about one."""

import json
import time
from unittest import mock

from click.testing import CliRunner

from tests.builders import catalog, nodeclaim, pool
from tests.placing import app, pod_of
from veneer.cli.why import why as command
from veneer.clients.kubernetes import ApiError
from veneer.karpenter.labels import EC2, MANAGED_BY, NODEPOOL, SOURCE_POOL
from veneer.times import format_timestamp

STARTED = ("Launched", "Registered", "Initialized", "Consolidatable")


def ago(seconds):
    return format_timestamp(time.time() - seconds)


def said(kind, status="True", reason=None, message="", age=3600):
    return {
        "type": kind,
        "status": status,
        "reason": reason or kind,
        "message": message,
        "lastTransitionTime": ago(age),
    }


def general(*requirements, name="general", **disruption):
    """An on-demand pool of m6i and c6i, unless `requirements` say otherwise."""
    usual = {"consolidationPolicy": "WhenEmptyOrUnderutilized", "consolidateAfter": "30s"}
    return pool(
        name, *(requirements or ("family In m6i c6i", "capacity In on-demand")), disruption=usual | disruption
    )


def cover(limit, parent="general"):
    manifest = general(
        "family In m5", "capacity In on-demand", name=f"{parent}--2-m5", consolidationPolicy="WhenEmpty"
    )
    manifest["metadata"]["labels"] = {MANAGED_BY: "veneer", SOURCE_POOL: parent}
    manifest["spec"] |= {"weight": 10, "limits": {"cpu": str(limit)}}
    return manifest


def machine(
    name="n0", kind="m6i.8xlarge", capacity="on-demand", conditions=(), of="general", true=STARTED, **spec
):
    """A NodeClaim, and its Node ip-NAME."""
    claim, instance = nodeclaim(name, kind, capacity), catalog().by_name[kind]
    labels = claim["metadata"]["labels"]
    labels |= {NODEPOOL: of, **{EC2.keys[key]: instance.labels[key] for key in ("instance-family", "arch")}}
    claim["spec"] |= spec
    claim["status"] = {
        "nodeName": f"ip-{name}",
        "providerID": f"aws:///us-west-2a/i-{name}",
        "conditions": [*map(said, true), *conditions],
    }
    room = {"cpu": str(instance.vcpus), "memory": f"{instance.memory_mib}Mi", "pods": "110"}
    node = {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": f"ip-{name}", "labels": dict(labels)},
        "spec": {},
        "status": {"allocatable": room, "conditions": [said("Ready")]},
    }
    return [claim, node]


def pods(name="web", replicas=2, *rules, node="ip-n0", annotations=None, cpu="25m", memory="128Mi", **more):
    made = [
        pod_of(app(name, 1, *rules, cpu=cpu, memory=memory, **more), f"{name}-{n}", node)
        for n in range(replicas)
    ]
    # The garbage collector leaves a pod alone while it doesn't know the owner's group.
    owner = {
        "apiVersion": "test.example/v1",
        "kind": "ReplicaSet",
        "name": name,
        "uid": name,
        "controller": True,
    }
    for each in made:
        each["metadata"] |= {"ownerReferences": [owner], "annotations": annotations or {}}
        each["status"] = {}
    return made


def event(about, reason, message, age=10):
    kind, name = about.split("/")
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": f"{name}.{reason.lower()}", "namespace": "default"},
        "involvedObject": {"kind": kind, "name": name, **({"namespace": "default"} if kind == "Pod" else {})},
        "reason": reason,
        "message": message,
        "lastTimestamp": ago(age),
    }


class InMemory:
    """As much of a Cluster as `why` reads. It leaves selecting to the reader."""

    namespace = "default"

    def __init__(self, objects, forbidden=()):
        self._objects, self._forbidden = objects, forbidden

    def list(self, resource, **_):
        if resource.plural in self._forbidden:
            raise ApiError(403, f"{resource.plural} is forbidden")
        return [
            each
            for each in self._objects
            if resource.plural in (f"{each['kind'].lower()}{end}" for end in ("s", "es"))
        ]

    def pages(self, resource):
        yield {"metadata": {}, "items": self.list(resource)}

    def find(self, resource, name):
        return next((each for each in self.list(resource) if each["metadata"]["name"] == name), None)


def why(objects, *arguments, forbidden=()):
    with mock.patch("veneer.cli.why.Cluster", return_value=InMemory(objects, forbidden)):
        return CliRunner().invoke(command, arguments, catch_exceptions=False)


def findings(objects, *arguments, **more):
    return json.loads(why(objects, *arguments, "-o", "json", **more).stdout)["findings"]


def finding(*objects, name="n0", **more):
    [found] = findings(objects, name, **more)
    return found

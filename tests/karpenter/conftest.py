"""Clusters with the real Karpenter, for `make test-karpenter`. Most tests share one."""

import contextlib
import itertools

import pytest

from dev.bench.admission.server import webhook
from dev.cluster.control_plane import NODEOVERLAYS, NODEPOOLS
from dev.cluster.processes import wait_until
from dev.karpenter_bench.cluster import BenchCluster
from dev.karpenter_bench.watching import PODS

_HOOKS = "/apis/admissionregistration.k8s.io/v1/{}webhookconfigurations"


@pytest.fixture(scope="session")
def session_cluster(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BATCH_IDLE_DURATION", "2s")  # so that a slow machine doesn't split a batch of pods
        with BenchCluster(tmp_path_factory.mktemp("cluster")) as cluster:
            yield cluster


@pytest.fixture
def cluster(session_cluster):
    yield session_cluster
    session_cluster.check()
    session_cluster.remove_apps()
    session_cluster.account.restock()
    session_cluster.account.aws.allow_all()
    plane = session_cluster.plane
    for path in (_HOOKS.format("mutating"), _HOOKS.format("validating"), PODS, NODEOVERLAYS, NODEPOOLS):
        plane.request("DELETE", path).raise_for_status()


@pytest.fixture
def new_cluster(tmp_path_factory, monkeypatch):
    """Starts a cluster for this test alone. It takes what BenchCluster takes after its folder."""
    monkeypatch.setenv("BATCH_IDLE_DURATION", "2s")
    with contextlib.ExitStack() as running:

        def start(*commitments, **options):
            cluster = BenchCluster(tmp_path_factory.mktemp("cluster"), *commitments, **options)
            running.enter_context(cluster)
            running.callback(cluster.check)
            return cluster

        yield start


@pytest.fixture(scope="session")
def hooks(tmp_path_factory):
    with webhook(tmp_path_factory.mktemp("webhook")) as server:
        yield server


@pytest.fixture(scope="session")
def launch(session_cluster):
    """Makes pods that only this pool can run, and gives the instances that Karpenter asks EC2 for."""
    numbers = itertools.count()

    def launch(pool, cpu="100m", memory="100Mi", replicas=1):
        container = {"name": "app", "image": "app", "resources": {"requests": {"cpu": cpu, "memory": memory}}}
        spec = {"containers": [container], "nodeSelector": {"karpenter.sh/nodepool": pool}}
        for _ in range(replicas):
            pod = {"metadata": {"name": f"{pool}-{next(numbers)}"}, "spec": spec}
            session_cluster.plane.request("POST", PODS, pod).raise_for_status()
        account = session_cluster.account
        return wait_until(lambda: [i for i in account.instances if i.pool == pool], f"a launch in {pool}", 90)

    return launch

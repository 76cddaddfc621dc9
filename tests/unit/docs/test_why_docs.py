"""The page about `veneer why` shows what it really prints, and lists every cause."""

import re
from pathlib import Path

from tests.builders import node_class
from tests.troubles import general, machine, pods, why
from veneer.scheduling.fit import Obstacle

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/why.md").read_text()


def test_the_example():
    image = {"id": "ami-0a", "name": "bottlerocket-aws-k8s-1.33-x86_64-v1.40.0"}
    cluster = [
        general("family In m6i c6i", name="web"),
        general(name="batch"),
        node_class(amiFamily="AL2023") | {"status": {"amis": [image]}},
        *machine("web-x1", capacity="spot", of="web"),
        *pods(node="ip-web-x1"),
        *(machine(name, "m6i.large", of="batch", true=["Launched"])[0] for name in ("batch-k4", "batch-q9")),
    ]
    assert f"```console\n$ veneer why\n{why(cluster).stdout}```" in PAGE


def test_every_cause_is_listed():
    source = "".join(path.read_text() for path in (ROOT / "veneer/why").glob("*.py"))
    named = {*re.findall(r'Cause\(\s*"([a-z-]+)"', source), *Obstacle}
    assert len(named) > 30
    assert named <= set(re.findall(r"`([a-z-]+)`", PAGE))

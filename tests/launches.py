"""Short ways to put a question to the launch model."""

import json
import shlex

import yaml
from click.testing import CliRunner

from tests.builders import catalog, settings
from veneer.cli.explain import explain as command
from veneer.karpenter.overlay import parse_overlay
from veneer.karpenter.pricing import Price, PriceList, estimate_prices
from veneer.scheduling.launch import Model
from veneer.scheduling.provisioning import parse_pool_spec
from veneer.scheduling.workload import parse_workload


def deployment(name="web", cpu="1", memory="1Gi", replicas=1, kind="Deployment", more=None, **pod):
    requests = {"cpu": cpu, "memory": memory, **(more or {})}
    spec = {"containers": [{"name": "app", "resources": {"requests": requests}}], **pod}
    return {
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": name},
        "spec": {"replicas": replicas, "template": {"spec": spec}},
    }


def tainted(pool, *taints):
    pool["spec"]["template"]["spec"]["taints"] = list(taints)
    return pool


def prices(*rows):
    """From rows like "m5.large spot 0.03", with a zone after them or not. No rows give estimates."""
    listed = [
        Price(name, kind, "".join(zone), float(price)) for name, kind, price, *zone in map(str.split, rows)
    ]
    return PriceList(listed or estimate_prices(catalog()), catalog())


def model(*pools, rows=(), daemons=()):
    specs = [parse_pool_spec(pool, {}) for pool in pools]
    return Model(specs, catalog(), prices(*rows), [parse_workload(daemon) for daemon in daemons])


def pack(pools, *workloads, **given):
    return model(*pools, **given).pack([parse_workload(each) for each in workloads or [deployment()]])


def launch(pool, *overlays, workload=None, rows=()):
    world = model(pool, rows=rows)
    node = world.pack([parse_workload(workload or deployment())]).nodes[0]
    return world.launch(node, map(parse_overlay, overlays))


def names(types):
    return {instance.name for instance in catalog().members(types)}


def explain(folder, *manifests, flags="--cpu 1 --memory 1Gi", rows=(), scrape=None, **given):
    """Runs `veneer explain` on these objects. `given` are settings."""
    files = {"objects.yaml": yaml.safe_dump_all(manifests), "config": yaml.safe_dump(settings(**given))}
    arguments = [str(folder / "objects.yaml"), "--config", str(folder / "config"), *shlex.split(flags)]
    if rows:
        files["prices"] = "\n".join(["instance_type capacity_type price zone", *rows]).replace(" ", ",")
    if scrape is not None:
        files["metrics"] = str(scrape)
    elif not given:
        files["config"] = ""  # no aws settings, so that nothing is asked of Prometheus
    for name, text in files.items():
        (folder / name).write_text(text)
        arguments += [f"--{name}", str(folder / name)] if name in ("prices", "metrics") else []
    return CliRunner().invoke(command, arguments, catch_exceptions=False)


def explained(folder, *manifests, flags="--cpu 1 --memory 1Gi", **more):
    return json.loads(explain(folder, *manifests, flags=f"{flags} -o json", **more).stdout)


def note(report, words):
    """The one note that has these words, or an empty string."""
    found = [text for text in report["notes"] if words in text]
    assert len(found) <= 1, found
    return "".join(found)

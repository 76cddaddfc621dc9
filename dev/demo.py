"""Install the chart on a local control plane, and walk through what Veneer does. Fails if a step does."""

import contextlib
import fnmatch
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

import click
import yaml

from dev.aws import StandIn
from dev.cluster.control_plane import NODEOVERLAYS, ControlPlane
from dev.cluster.lumina import Lumina, Scrape
from dev.cluster.processes import wait_until
from dev.cluster.programs import program
from dev.cluster.prometheus import Prometheus
from dev.cluster.release import Release
from veneer.cli.options import run
from veneer.errors import VeneerError

_COLUMNS = "NAME:.metadata.name,WEIGHT:.spec.weight,PRICE:.spec.priceAdjustment"
_OVERLAYS = f"kubectl get nodeoverlays -o custom-columns={_COLUMNS}"
_COMPUTE = "cost-aware-compute-sp-global"


class Terminal:
    """Shows each command with its output."""

    def __init__(self, plane: ControlPlane, folder: Path) -> None:
        self._plane, self._folder = plane, folder
        self.path = f"{Path(sys.executable).parent}:{program('kubectl').parent}"
        self.env = {"KUBECONFIG": str(plane.kubeconfig), "VENEER_CONFIG_PATH": str(folder / "config.yaml")}

    def say(self, text: str) -> None:
        click.secho(f"\n# {text}", bold=True)

    def run(self, command: str, expect: str, exit_code: int = 0, more: Mapping[str, str] = {}) -> None:
        click.secho(f"$ {command}", fg="cyan")
        env = {key: value for key, value in os.environ.items() if not key.startswith(("VENEER_", "AWS_"))}
        env |= self.env | {"PATH": self.path, "KUBECACHEDIR": str(self._folder / "kube-cache")} | dict(more)
        result = subprocess.run(
            shlex.split(command),
            cwd=self._folder,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        click.echo(result.stdout.rstrip())
        if result.returncode != exit_code or expect not in result.stdout:
            raise VeneerError(f'That step should have shown "{expect}", and exited with {exit_code}.')

    def write_pool(self, name: str, key: str, values: list[str], annotations: dict[str, str]) -> None:
        requirements = [
            {"key": key, "operator": "In", "values": values},
            {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]},
        ]
        node_class = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}
        manifest = {
            "apiVersion": "karpenter.sh/v1",
            "kind": "NodePool",
            "metadata": {"name": name, "annotations": annotations},
            "spec": {"template": {"spec": {"nodeClassRef": node_class, "requirements": requirements}}},
        }
        (self._folder / f"{name}.yaml").write_text(yaml.safe_dump(manifest))

    def await_overlays(self, *names: str) -> None:
        """Each name is a glob."""

        def match() -> bool:
            stored = [item["metadata"]["name"] for item in self._plane.items(NODEOVERLAYS)]
            return len(stored) == len(names) and all(fnmatch.filter(stored, name) for name in names)

        wait_until(match, f"the overlays to be {', '.join(names)}")


def _guardrails(terminal: Terminal) -> None:
    terminal.say("A pool asks for m7a.medium, which is too small, and misspells a preference. It is denied.")
    typo = {"veneer.io/preference.2": "instance-famly=m7g adjust=-20%"}
    terminal.write_pool("batch", "node.kubernetes.io/instance-type", ["m7a.medium", "m7a.large"], typo)
    terminal.run("kubectl apply -f batch.yaml", "has 2 problems", exit_code=1)

    terminal.say("Another takes any c, m or r instance, old and small ones included. It is fixed.")
    terminal.write_pool("web", "karpenter.k8s.aws/instance-category", ["c", "m", "r"], {})
    terminal.run("kubectl apply -f web.yaml", "web created")
    rows = r'{range .spec.template.spec.requirements[*]}{.key} {.operator} {.values}{"\n"}{end}'
    terminal.run(f"kubectl get nodepool web -o jsonpath='{rows}'", "instance-hypervisor In")


def _preferences(terminal: Terminal) -> None:
    terminal.say("Its owner prefers Graviton 3. The preference becomes an overlay.")
    annotation = "veneer.io/preference.1='instance-family=c7g,m7g,r7g adjust=-25%'"
    terminal.run(f"kubectl annotate nodepool web {annotation}", "annotated")
    terminal.await_overlays("pref-web-1")
    terminal.run(_OVERLAYS, "-25%")

    terminal.say("What would Karpenter now launch for a pod of 3 vCPUs and 8 GiB?")
    terminal.run("veneer explain --cluster --cpu 3 --memory 8Gi", "pref-web-1")


def _commitments(terminal: Terminal, lumina: Lumina) -> None:
    terminal.say(
        "Lumina reports a Compute Savings Plan of $400/h with $120/h unused. On-demand gets cheaper."
    )
    lumina.show(Scrape().compute(400, 120))
    terminal.await_overlays(_COMPUTE, "pref-web-1", "pref-web-1-compute-sp")
    terminal.run(_OVERLAYS, _COMPUTE)

    terminal.say("The plan fills up to 98%. The discount is withdrawn.")
    lumina.show(Scrape().compute(400, 8))
    terminal.await_overlays("pref-web-1")
    terminal.run(_OVERLAYS, "pref-web-1")
    terminal.run("veneer plan --cluster", "98.0% used")


def _cover(terminal: Terminal, lumina: Lumina) -> None:
    terminal.say("An overlay has no quantity. The pool asks for cover, and Lumina reports $3/h for m5.")
    terminal.run("kubectl annotate nodepool web veneer.io/cover-cpu=400", "annotated")
    lumina.show(Scrape().plan("m5", 3, 3))
    terminal.await_overlays("pref-web-1", "cover-discount", "cover-pref-1-*")
    terminal.say("A companion pool appears, whose limit is what the plan pays for.")
    columns = "NAME:.metadata.name,LIMIT:.spec.limits.cpu"
    terminal.run(f"kubectl get nodepools -o custom-columns={columns}", "web--2-m5")


def _money(terminal: Terminal) -> None:
    terminal.say("Without Lumina or a cluster, AWS credentials are enough to see what is idle.")
    with StandIn() as aws:
        account = (
            aws.account().plan(20).plan(3, "m5", ends=time.time() + 20.5 * 86400).reserve(10, "c5.large")
        )
        account.run(40, "m6i.2xlarge").run(12, "m5.xlarge").run(3, "c5.xlarge")
        more = aws.environment | {"VENEER_COMMITMENTS_SOURCE": "aws"}
        terminal.run("veneer savings", "a month", more=more)


def _stay(terminal: Terminal) -> None:
    terminal.say("The cluster stays up until Ctrl-C. In another terminal:")
    for name, value in terminal.env.items():
        click.echo(f"export {name}={shlex.quote(value)}")
    click.echo(f"export PATH={shlex.quote(terminal.path)}:$PATH")
    with contextlib.suppress(KeyboardInterrupt):
        signal.pause()


@click.command(help=__doc__)
@click.option("--keep", is_flag=True, help="Leave the cluster up, and print its kubeconfig.")
def demo(keep: bool) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # a background job starts deaf to SIGINT
        signal.signal(number, signal.default_int_handler)
    program("kubectl")
    click.echo(
        "Starting etcd, kube-apiserver and Prometheus. Lumina and AWS are stand-ins; no Karpenter runs."
    )
    with contextlib.ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="veneer-demo-")))
        plane = running.enter_context(ControlPlane(folder / "cluster"))
        lumina = running.enter_context(Lumina())
        prometheus = running.enter_context(Prometheus(folder / "prometheus", [lumina.port]))
        click.echo(
            "Installing the chart, with a 1 s interval and no waiting time. Its pods run as processes."
        )
        config = {
            "prometheusUrl": prometheus.url,
            "reconcileInterval": "1s",
            "cover": {"enabled": True},
            "overlays": {"computeSavingsPlan": {"minBelowThresholdDuration": "0"}},
        }
        release = running.enter_context(Release(plane, {"config": config}))
        (folder / "config.yaml").write_text(yaml.safe_dump(release.values["config"]))
        terminal = Terminal(plane, folder)
        try:
            _guardrails(terminal)
            _preferences(terminal)
            _commitments(terminal, lumina)
            _cover(terminal, lumina)
            _money(terminal)
        except TimeoutError as error:
            raise VeneerError(str(error)) from None
        if keep:
            _stay(terminal)
    click.echo("\nDone. Everything has been stopped.")


if __name__ == "__main__":
    run(demo)

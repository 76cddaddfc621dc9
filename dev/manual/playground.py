"""Start a cluster in which to follow the walks. Veneer is not installed in it yet."""

import contextlib
import os
import shlex
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import click

from dev.aws import StandIn
from dev.cluster.control_plane import ControlPlane
from dev.cluster.kubelet import Kubelet
from dev.cluster.processes import free_port
from dev.cluster.programs import program
from dev.cluster.release import CHART, NAMESPACE
from dev.manual.sample import populate
from veneer.cli.options import run

ROOT = CHART.parent
# The pages whose commands run here, in this order. Each starts in a new shell.
PAGES = ("docs/walk-guard.md", "docs/walk-fill.md", "docs/walk-gate.md", "docs/money.md")
# Variables that could lead a command in the playground to the user's own cluster or account.
_FOREIGN = ("AWS_", "HELM_", "KUBE", "VENEER_")
_SITE = """\
# What the chart needs to know about this cluster. For one of your own, see docs/install.md.
webhook:
  replicas: 1
  servicePort: {port}
reconciler:
  replicas: 1
"""


@contextlib.contextmanager
def playground() -> Iterator[str]:
    """Yields a script for bash or zsh, which points the shell at the playground and enters its folder."""
    with contextlib.ExitStack() as running:
        scratch = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="veneer-playground-")))
        folder = shutil.copytree(ROOT / "examples/walks", scratch / "work")
        for name in ("chart", "examples"):
            shutil.copytree(ROOT / name, folder / name)
        (folder / "site.yaml").write_text(_SITE.format(port=free_port()))

        plane = running.enter_context(ControlPlane(scratch / "cluster"))
        aws = running.enter_context(StandIn())
        populate(plane, aws.account(), folder / "nodepools")
        ours = aws.environment | {
            "KUBECONFIG": str(plane.kubeconfig),
            "KUBECACHEDIR": str(scratch / "cache/kubectl"),
        }
        # The chart's pods run as children of this process, and find AWS through its environment.
        kept = {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN)}
        running.enter_context(patch.dict(os.environ, kept | ours, clear=True))
        running.enter_context(Kubelet(plane, NAMESPACE))
        yield _script(ours, folder)


def _script(environment: dict[str, str], folder: Path) -> str:
    programs = f"{Path(sys.executable).parent}:{program('kubectl').parent}"
    lines = [
        f"unset $(env | grep -oE '^({'|'.join(_FOREIGN)})[A-Za-z0-9_]*') KUBECONFIG",
        *(f"export {name}={shlex.quote(value)}" for name, value in environment.items()),
        f'export PATH={shlex.quote(programs)}:"$PATH"',
        f"cd {shlex.quote(str(folder))}",
    ]
    return "".join(f"{line}\n" for line in lines)


@click.command(help=__doc__)
@click.argument("script", type=click.Path(path_type=Path))
def main(script: Path) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # a background job starts deaf to SIGINT
        signal.signal(number, signal.default_int_handler)
    program("kubectl")
    click.echo("Starting etcd, kube-apiserver and a stand-in for AWS.")
    with contextlib.suppress(KeyboardInterrupt), playground() as text:
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(text)
        click.echo(
            f"Ready. Leave this running, and in another terminal type:\n\n  source {script.resolve()}\n"
        )
        click.echo("Ctrl-C stops the playground, and removes it.")
        try:
            signal.pause()
        finally:
            script.unlink(missing_ok=True)


if __name__ == "__main__":
    run(main)

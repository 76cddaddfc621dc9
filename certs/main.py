"""The `veneer-certs` command."""

import re
import signal
import sys
from pathlib import Path

import click

from certs.keeper import Keeper
from certs.metrics import page
from certs.options import duration_option
from certs.publisher import Publisher
from certs.rotation import Lifetimes
from veneer import __version__, logs
from veneer.cli.options import cluster_options, config_option, run
from veneer.clients.kubernetes import Cluster
from veneer.files.settings import load_config
from veneer.reconciler.endpoints import serve
from veneer.text import quote


def _name(_context: click.Context, _option: click.Parameter, text: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([-.a-z0-9]*[a-z0-9])?", name := text.strip()):
        raise click.BadParameter(f"{quote(text)} must be lower-case letters, digits, dashes and dots.")
    return name


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="veneer-certs")
@click.option("--once", is_flag=True, help="Make one pass and exit, as an init container.")
@config_option
@cluster_options
@click.option("--namespace", required=True, callback=_name, help="Of the Secret and the Service.")
@click.option("--secret", required=True, callback=_name, help="Holds the CAs. It must exist, if only empty.")
@click.option("--service", required=True, callback=_name, help="The Service that the certificate is for.")
@click.option("--hooks", required=True, callback=_name, help="The name of both webhook configurations.")
@click.option("--dir", "folder", required=True, metavar="DIR", help="Receives tls.crt and tls.key.")
@duration_option("--lifetime", "2160h", "Of a serving certificate.", least=3)
@duration_option("--ca-lifetime", "8760h", "Of a CA.", least=6)
@duration_option("--interval", "10s", "The longest time between passes.", least=0.01)
@click.option("--metrics-bind-address", metavar="HOST:PORT", default="0", help="Serve /metrics.")
def certs(
    once: bool,
    config_path: str | None,
    kubeconfig: str | None,
    context: str | None,
    namespace: str,
    secret: str,
    service: str,
    hooks: str,
    folder: str,
    lifetime: float,
    ca_lifetime: float,
    interval: float,
    metrics_bind_address: str,
) -> None:
    """Issue and renew the webhook's certificate, and make the API server trust it."""
    # Every write is atomic, so any moment is a safe one to stop.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1 if once else 0))
    config = load_config(config_path, {"metricsBindAddress": metrics_bind_address})
    logs.configure(config.log_level)
    publisher = Publisher(Cluster(kubeconfig, context), namespace, secret, hooks)
    keeper = Keeper(publisher, Path(folder), [f"{service}.{namespace}.svc"], Lifetimes(lifetime, ca_lifetime))
    if once:
        keeper.once()
    else:
        serve(config.metrics_bind_address, {"/metrics": lambda: (200, page(publisher.registered))})
        keeper.forever(interval)


def main() -> None:
    run(certs)

"""The `veneer-webhook` command."""

import logging
import socket
from pathlib import Path
from typing import TYPE_CHECKING

import click

from certs.options import duration_option
from certs.reloader import Reloader
from veneer import __version__, logs
from veneer.cli.options import cluster_options, config_option, run
from veneer.config import split_address
from veneer.errors import InputError
from veneer.files.catalog import load_catalog
from veneer.files.settings import load_config
from veneer.policy.engine import Policy
from veneer.policy.known import NOTHING
from veneer.text import quote
from webhook.app import create_app, create_metrics_app
from webhook.server import Server, listen

if TYPE_CHECKING:
    from webhook.watch import Watch

log = logging.getLogger(__name__)


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="veneer-webhook")
@config_option
@click.option("--bind", required=True, metavar="HOST:PORT", help="Where to serve, over TLS.")
@click.option("--tls-cert", required=True, metavar="FILE", help="PEM certificate. Reloaded when it changes.")
@click.option("--tls-key", required=True, metavar="FILE", help="Its PEM key.")
@duration_option("--drain", "5s", "How long to keep serving after SIGTERM.")
@click.option(
    "--metrics-bind-address", metavar="HOST:PORT", default="0", help="Also serve /metrics without TLS."
)
@click.option("--watch", is_flag=True, help="Follow the cluster's EC2NodeClasses and NodePools.")
@cluster_options
def webhook(
    config_path: str | None,
    bind: str,
    tls_cert: str,
    tls_key: str,
    drain: float,
    metrics_bind_address: str,
    watch: bool,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Serve /mutate, /validate, /healthz, /readyz and /metrics."""
    config = load_config(config_path)
    logs.configure(config.log_level)
    policy = Policy(config, load_catalog(config.catalog.extra_files))
    tls = Reloader(Path(tls_cert), Path(tls_key))
    watching = _watch(kubeconfig, context) if watch else None
    if (secure := _listener(bind, "--bind")) is None:
        raise InputError("--bind must be HOST:PORT or :PORT.")
    plain = _listener(metrics_bind_address, "--metrics-bind-address")
    log.info("listening", extra={"port": secure.getsockname()[1], "version": __version__})
    server = Server(tls, drain, secure, plain)
    if watching:
        server.in_worker = watching.start
        server.metrics.follow_watch(watching.up)
    app = create_app(
        policy, server.metrics, server.why_unready, watching.known if watching else lambda: NOTHING
    )
    server.serve(https=app, http=create_metrics_app(server.metrics))


def _watch(kubeconfig: str | None, context: str | None) -> "Watch":
    # The Kubernetes client costs 10 MB, which a webhook that doesn't watch is spared.
    from webhook.watch import Watch

    return Watch(kubeconfig, context)


def _listener(address: str, flag: str) -> socket.socket | None:
    try:
        parts = split_address(address.strip())
    except ValueError as error:
        raise InputError(f"{flag} is {quote(address)}: {error}.") from None
    return listen(*parts, flag) if parts else None


def main() -> None:
    run(webhook)

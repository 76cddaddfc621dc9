"""`veneer reconciler`"""

import re

import click

from veneer import logs
from veneer.cli.options import cluster_options, config_option
from veneer.clients.kubernetes import Cluster
from veneer.clients.lease import Elector
from veneer.files.catalog import load_catalog
from veneer.files.settings import load_config
from veneer.reconciler.service import Service

_SWITCH = re.compile(r"--(leader-elect|overlay-disabled|zap-devel)=(?:(1|t|true)|0|f|false)", re.IGNORECASE)
_IGNORED = ("--zap-encoder", "--zap-stacktrace-level", "--zap-time-encoding")


class _GoStyleCommand(click.Command):
    """Also takes flags as Go spells them: `-config FILE` and `--leader-elect=false`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        respelled = []
        for given in args:
            arg = f"-{given}" if re.match(r"-[a-z]{2}", given) else given
            switch = _SWITCH.fullmatch(arg)
            respelled.append(f"--{'' if switch[2] else 'no-'}{switch[1]}" if switch else arg)
        return super().parse_args(ctx, respelled)


@click.command(cls=_GoStyleCommand)
@config_option
@cluster_options
@click.option("--leader-elect/--no-leader-elect", help="Write only while holding the Lease.")
@click.option("--leader-election-namespace", metavar="NAME", help="Default: the pod's or the context's.")
@click.option("--once", is_flag=True, help="Make one pass. Exits 1 if any part of it failed.")
@click.option(
    "--overlay-disabled/--no-overlay-disabled", default=None, help="Make overlays that match nothing."
)
@click.option("--metrics-bind-address", metavar="HOST:PORT")
@click.option("--health-probe-bind-address", metavar="HOST:PORT")
@click.option("--zap-log-level", hidden=True)
@click.option("--zap-devel/--no-zap-devel", hidden=True, expose_value=False)
@click.option(*_IGNORED, hidden=True, expose_value=False)
def reconciler(
    config_path: str | None,
    kubeconfig: str | None,
    context: str | None,
    leader_elect: bool,
    leader_election_namespace: str | None,
    once: bool,
    overlay_disabled: bool | None,
    metrics_bind_address: str | None,
    health_probe_bind_address: str | None,
    zap_log_level: str | None,
) -> None:
    """Keep NodeOverlays matched to preferences and commitments."""
    flags = {
        "overlays.disabled": overlay_disabled,
        "metricsBindAddress": metrics_bind_address,
        "healthProbeBindAddress": health_probe_bind_address,
        "logLevel": "debug" if zap_log_level and zap_log_level.isdecimal() else zap_log_level,
    }
    config = load_config(config_path, flags)
    logs.configure(config.log_level)
    cluster = Cluster(kubeconfig, context)
    namespace = leader_election_namespace or cluster.namespace
    elector = Elector(cluster, namespace, duration=config.lease_duration) if leader_elect else None
    service = Service(config, load_catalog(config.catalog.extra_files), cluster, elector)
    if once:
        service.run_once()
    else:
        service.run()

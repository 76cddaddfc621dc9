"""`veneer status`"""

import time

import click

from veneer.cli.contexts import fleet_options, report_on
from veneer.cli.inputs import gather, metrics_option, require_commitments, settings
from veneer.cli.options import config_option
from veneer.cli.status.report import Status, lagging
from veneer.clients.kubernetes import Cluster

_SECOND_LOOK = 2.0


@click.command()
@metrics_option
@config_option
@fleet_options
def status(
    metrics: str | None,
    config_path: str | None,
    kubeconfig: str | None,
    contexts: tuple[str, ...],
    all_contexts: bool,
    output: str,
) -> None:
    """Show commitments, overlays and pools as they are now.

    Exits 1 if the data can't be trusted, what exists isn't what should, or Karpenter ignores an overlay.
    """

    def examine(cluster: Cluster) -> Status:
        config = settings(config_path, cluster)
        inputs = gather(config, (), metrics, cluster)
        require_commitments(inputs, metrics)
        if any(lagging(inputs)):  # a working reconciler is only a moment behind
            time.sleep(_SECOND_LOOK)
            inputs = gather(config, (), metrics, cluster)
        return Status(inputs, cluster)

    report_on(examine, kubeconfig, contexts, all_contexts, output)

"""What `check --cluster` and `fix --cluster` learn from the cluster."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from veneer.cli.replacements import Replacements, describe
from veneer.cli.verdicts import lines
from veneer.config import Config
from veneer.files.settings import load_config
from veneer.repository.stored import OFFLINE, Stored
from veneer.repository.verdicts import Judged
from veneer.text import printable

if TYPE_CHECKING:
    from veneer.clients.kubernetes import ApiError, Cluster


def look_up(
    live: bool, config_path: str | None, kubeconfig: str | None, context: str | None
) -> tuple[Config, Stored]:
    if not live:
        return load_config(config_path), OFFLINE
    from veneer.cli.installed import installed_settings  # these are slower to import than a whole offline run
    from veneer.clients.kubernetes import Cluster

    cluster = Cluster(kubeconfig, context)
    stored = _read(cluster)
    return installed_settings(config_path, cluster), stored


def _read(cluster: "Cluster") -> Stored:
    """Only the right to list pools is needed."""
    from veneer.clients.kubernetes import EC2NODECLASSES, NODEPOOLS, ApiError

    objects, replacements = list(cluster.list(NODEPOOLS)), None
    try:
        objects += cluster.list(EC2NODECLASSES)
    except ApiError as error:
        if error.status != 404:  # Auto Mode has none
            _warn("stored EC2NodeClasses are not seen", error)
    try:
        replacements = Replacements(cluster)
    except ApiError as error:
        _warn("the nodes that a fix would replace are not named", error)
    return Stored(objects, replacements)


def _warn(consequence: str, error: "ApiError") -> None:
    click.echo(f"warning: {consequence}: {printable(str(error))}", err=True)


def report(judged: Judged) -> Iterator[str]:
    """Its verdict and findings, then what its fixes would cost."""
    yield from lines(judged)
    if judged.replaces:
        yield printable(f"  Applying the fix replaces {describe(list(judged.replaces))}.")

"""The settings that a cluster's own Veneer runs with."""

import os
import tempfile
from pathlib import Path

import click

from veneer.clients.kubernetes import CONFIGMAPS, ApiError, Cluster
from veneer.config import Config
from veneer.errors import InputError
from veneer.files.settings import DEFAULT_PATH, load_config
from veneer.text import printable, some

_KEY = "config.yaml"


def installed_settings(config_path: str | None, cluster: Cluster) -> Config:
    """From the chart's ConfigMap, unless a file is given. VENEER_* variables go on top, as ever."""
    if config_path or os.environ.get("VENEER_CONFIG_PATH") or DEFAULT_PATH.exists():
        return load_config(config_path)
    try:
        maps = list(cluster.list(CONFIGMAPS, labelSelector="app.kubernetes.io/name=veneer"))
    except ApiError as error:
        click.echo(
            f"warning: the installed settings can't be read, so defaults stand in: {printable(str(error))}",
            err=True,
        )
        maps = []
    found = {
        "{namespace}/{name}".format(**each["metadata"]): each["data"][_KEY]
        for each in maps
        if _KEY in each.get("data", {})
    }
    if len(set(found.values())) > 1:
        raise InputError(f"Veneer is installed more than once: {some(sorted(found))}. Pass --config.")
    for name, text in found.items():
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, _KEY)).write_text(text, "utf-8")
            try:
                return _from_outside(load_config(str(path)))
            except InputError as error:
                problem = str(error).replace(str(path), f"ConfigMap {name}")
                raise InputError(
                    f"{problem} Use the installed version of veneer, or pass --config."
                ) from None
    return load_config(None)


def _from_outside(config: Config) -> Config:
    """Files that are mounted in its pods aren't here."""
    present = tuple(path for path in config.catalog.extra_files if Path(path).exists())
    return config.model_copy(update={"catalog": config.catalog.model_copy(update={"extra_files": present})})

"""Reads each cluster, and the commitments as its settings show them."""

import threading
import time
from collections.abc import Sequence

from veneer import sources
from veneer.cli.inputs import Inputs
from veneer.config import Config
from veneer.errors import InputError
from veneer.files.scrape import Scrape
from veneer.savings.accounting.fleet import Member
from veneer.savings.commitments.usage import Usage
from veneer.savings.planner import plan
from veneer.savings.steering.memory import ALREADY_WAITED
from veneer.sources.lumina.scrape import usage_in

_ANY_REGION = "us-east-1"


class Readings:
    """Clusters with the same settings share a source, so that a fleet asks AWS once."""

    def __init__(self) -> None:
        self._sources: dict[str, sources.Source] = {}
        self._one_at_a_time = threading.Lock()

    def member(self, inputs: Inputs, has_nodes: bool) -> Member:
        if inputs.scrape is None:
            config, usage = self.read(inputs.config, inputs.observed.activity.instance_ids, has_nodes)
        else:
            config, usage = inputs.config, _from_scrape(inputs.scrape, inputs.config)
        observed = inputs.observed._replace(now=time.time(), usage=usage)
        planned = plan(config, inputs.catalog, observed, ALREADY_WAITED)
        return Member("", config, inputs.catalog, observed, planned)

    def read(self, config: Config, ids: Sequence[str] = (), has_nodes: bool = False) -> tuple[Config, Usage]:
        """The settings come back with the account and the region that the source has learned."""
        if config.commitments.source == "lumina" and not config.has_aws:
            raise InputError(
                "Nothing to read. Set VENEER_COMMITMENTS_SOURCE=aws to ask AWS with your credentials, "
                "or set prometheusUrl, aws.accountId and aws.region to ask Lumina."
            )
        key = config.model_dump_json(include={"commitments", "aws", "prometheus_url", "prometheus"})
        with self._one_at_a_time:
            if key not in self._sources:
                self._sources[key] = _connect(config, has_nodes)
            usage = self._sources[key].read(ids)
            return config.model_copy(update={"aws": self._sources[key].config.aws}), usage


def _from_scrape(scrape: Scrape, config: Config) -> Usage:
    """A scrape is Lumina's, whatever the source is, and can't say which account and region are ours."""
    lumina = config.commitments.model_copy(update={"source": "lumina"})
    return usage_in(scrape, config.model_copy(update={"commitments": lumina}), time.time())


def _connect(config: Config, has_nodes: bool) -> sources.Source:
    try:
        return sources.connect(config)
    except sources.NoRegionError:
        if has_nodes:
            raise
        # The money is that of all regions, so any will do to start from.
        return sources.connect(config.in_region(_ANY_REGION))

"""A saved scrape in Prometheus's text format."""

from collections import defaultdict
from collections.abc import Mapping

from prometheus_client.parser import text_string_to_metric_families

from veneer import moved
from veneer.errors import InputError
from veneer.files.source import read_source
from veneer.text import quote

__getattr__ = moved.names_of(__name__)

Scrape = dict[str, list[tuple[Mapping[str, str], float]]]


def read_scrape(path: str) -> Scrape:
    """Samples by metric name."""
    source = read_source(path)
    scrape: Scrape = defaultdict(list)
    for number, line in enumerate(source.text.splitlines(), 1):
        if line.lstrip().startswith("#"):
            continue
        try:
            samples = [sample for family in text_string_to_metric_families(line) for sample in family.samples]
        except (ValueError, LookupError):
            problem = f"{quote(line)} is not in Prometheus's text format. Save /metrics as it is served."
            raise source.error(number, problem) from None
        for sample in samples:
            scrape[sample.name].append((sample.labels, float(sample.value)))
    if not scrape:
        raise InputError(f"{source.name}: holds no metrics. Save Lumina's /metrics page.")
    return scrape

"""`veneer prices`"""

import csv
import sys

import click

from veneer import sources
from veneer.cli.options import config_option
from veneer.cli.progress import Progress
from veneer.files.settings import load_config


@click.command()
@click.option("--region", metavar="NAME", help="Default: aws.region, or that of your AWS settings.")
@config_option
def prices(region: str | None, config_path: str | None) -> None:
    """Print AWS's on-demand and spot prices for Linux, as the CSV that --prices reads."""
    config = load_config(
        config_path, {"commitments.source": "aws"} | ({"aws.region": region} if region else {})
    )
    with Progress() as progress:
        progress.text = "Reading prices from AWS"
        found = sources.prices(config)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(("instance_type", "capacity_type", "zone", "price"))
    # Six decimals, so that none can be taken for a mark of thousands.
    writer.writerows((*price[:3], f"{price.dollars:.6f}") for price in sorted(found))

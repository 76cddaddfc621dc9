"""`veneer advise`"""

import re
import time

import click

from veneer.cli.advise.report import Report
from veneer.cli.document import show
from veneer.cli.inputs import connect, gather, settings
from veneer.cli.options import Duration, cluster_options, config_option, output_option
from veneer.cli.progress import Progress
from veneer.cli.savings.members import Readings
from veneer.config import Config
from veneer.errors import InputError, UnavailableError
from veneer.files.usage_csv import read_usage
from veneer.savings.accounting.advice import advice_for, cautions
from veneer.savings.accounting.demand import PastUse
from veneer.savings.accounting.held import held_beside
from veneer.savings.accounting.saved import tolerates_spot
from veneer.savings.accounting.shares import Given, Offers, Shares, typical_types
from veneer.savings.accounting.valuation import Valuation
from veneer.savings.commitments.usage import Usage
from veneer.sources.past import demand, offers
from veneer.text import quote
from veneer.times import DAY, HOUR

_USUAL_PERIOD = 30 * DAY


class _Share(click.ParamType):  # type: ignore[type-arg]  # older versions of click take no argument
    name = "share"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if parts := re.fullmatch(r"\s*([0-9]*[.,]?[0-9]+)\s*(%?)\s*", value):
            number = float(parts[1].replace(",", "."))
            if 0 < (share := number / 100 if parts[2] or number > 1 else number) < 1:
                return share
        flag = param.opts[0] if param else "The share"
        raise InputError(f"{flag} {quote(value)} must be a share of list price between 0 and 100%, like 72%.")


@click.command()
@click.option("--usage", "path", metavar="FILE", help="A CSV of hour, on_demand and spot, in $/h at list.")
@click.option("--missing", type=click.Choice(["skip", "zero"]), help="How to take hours that the file lacks.")
@click.option("--since", type=Duration(HOUR, 3660 * DAY), help="The history. Default: 30d, or all the file.")
@click.option("--without", metavar="SCOPE", multiple=True, help="As if it had ended: compute, m5, m5.large.")
@click.option("--rate", type=_Share(), help="What a plan charges, as a share of list price. Default: AWS's.")
@click.option("--family-rate", type=_Share(), help="The same for family plans. Default: --rate, or AWS's.")
@click.option("--spot", type=_Share(), help="What spot costs, as a share of list price. Default: AWS's.")
@click.option("--cluster", "live", is_flag=True, help="Take the settings and the NodePools of this cluster.")
@output_option("table", "json", "csv", "html")
@config_option
@cluster_options
def advise(
    path: str | None,
    missing: str | None,
    since: float | None,
    without: tuple[str, ...],
    rate: float | None,
    family_rate: float | None,
    spot: float | None,
    live: bool,
    output: str,
    config_path: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Say which Savings Plans to buy or renew. Buys nothing."""
    from_file = read_usage(path, since, missing) if path else None
    cluster = connect(kubeconfig, context) if live or kubeconfig or context else None
    inputs = gather(settings(config_path, cluster), (), None, cluster, commitments=False)
    with Progress() as progress:
        progress.text = "Reading commitments and past use"
        config, usage = _commitments(inputs.config, optional=from_file is not None)
        now, prices = time.time(), Valuation(usage, inputs.catalog)
        spot_pools = [pool.name for pool in inputs.observed.pools if tolerates_spot(pool)]
        past = from_file or demand(config, since or _USUAL_PERIOD, now, prices, spot_pools)
        if not past.hours:
            raise UnavailableError(f"{past.source} shows no use of EC2 in that time. Pass --usage FILE.")
        offered, notes = ({}, []) if rate else _offers(config, past, usage)
        progress.text = "Sizing the plans"
        shares = Shares(Given(rate, family_rate, spot), offered, usage, prices, past.mix)
        held = held_beside(usage, without, past, shares, prices, config.aws.region, now)
        advice = advice_for(past, held, shares)
    remarks = [*cautions(past, advice), *past.notes, *held.notes, *notes, *usage.notes]
    report = Report(advice, past, held, config.aws.region, remarks)
    if output == "html":
        from veneer.cli.document.page import show_page  # slow to import

        show_page("Which Savings Plans to buy", report.blocks(with_charts=True), now)
    elif output == "table":
        show(report.blocks())
    else:
        (report.show_json if output == "json" else report.show_csv)()


def _commitments(config: Config, optional: bool) -> tuple[Config, Usage]:
    if optional and config.commitments.source == "lumina" and not (config.has_aws and config.has_prometheus):
        note = "No commitments were read, so the advice takes it that you hold none. See commitments.source."
        return config, Usage(notes=(note,))
    config, usage = Readings().read(config)
    # Advice that overlooks a commitment would buy it a second time.
    if doubts := usage.doubts(time.time()):
        raise UnavailableError(f"The commitments that you hold are not known: {doubts[0]}")
    return config, usage


def _offers(config: Config, past: PastUse, usage: Usage) -> tuple[Offers, list[str]]:
    try:
        return offers(config, typical_types(past.mix, usage)), []
    except UnavailableError as error:
        return {}, [f"AWS's rates for new plans are not known: {error}"]

"""What `veneer advise` prints."""

import json
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import click

from veneer.cli.document import Block, Lines, Notes, Table, dollars, in_a_month, monthly, rounded, show_csv
from veneer.karpenter.fields import Json
from veneer.savings.accounting.advice import Advice, Backtest
from veneer.savings.accounting.demand import PastUse
from veneer.savings.accounting.held import Held
from veneer.savings.accounting.idle import HOURS_A_MONTH, kind_name, scope_name
from veneer.text import count
from veneer.times import format_timestamp

_FIELDS = ("kind", "scope", "commitment", "covers", "utilization", "savingPerMonth", "demandMayFall", "rate")
_CHARTED = 4  # plans
_SIZES = 40  # on a chart of cost


class Report(NamedTuple):
    advice: Sequence[Advice]  # the Compute plan first
    past: PastUse
    held: Held
    region: str
    remarks: Sequence[str]

    @property
    def notes(self) -> list[str]:
        compute, *families = self.advice
        notes = [f"A Compute plan charges {compute.rate.value:.0%} of list price ({compute.rate.origin})."]
        for origin in dict.fromkeys(each.rate.origin for each in families):
            rate = fmean(each.rate.value for each in families if each.rate.origin == origin)
            notes.append(f"A family plan charges about {rate:.0%} ({origin}).")
        if any(compute.load.spot):
            notes.append(
                f"Spot costs {compute.spot.value:.0%} ({compute.spot.origin}). The saving and the use take "
                "it that cover pools fill a plan's idle hours with nodes that would have been spot."
            )
        if families:
            notes.append(
                f"Buy the Compute plan or the family plans, which are for {self.region}, and not both: they "
                "are sized for the same use. To mix them, buy or queue one, and ask again."
            )
        return [*self.remarks, *notes]

    def show_json(self) -> None:
        first, last = self._period()
        history = {"source": self.past.source, "hours": len(self.past.hours), "from": first, "to": last}
        click.echo(json.dumps({"advice": self._records(), "history": history, "notes": self.notes}, indent=2))

    def show_csv(self) -> None:
        show_csv(_FIELDS, self._records(), self.notes)

    def blocks(self, with_charts: bool = False) -> Iterator[Block]:
        first, last = (time.partition("T")[0] for time in self._period())
        yield f"From {count(len(self.past.hours), 'hour')} of use in {self.past.source}, {first} to {last}:"
        if worthwhile := [each for each in self.advice if each.covers]:
            columns = ("KIND", "SCOPE", "BUY", "COVERS", "USED", "SAVES A MONTH", "DEMAND MAY FALL")
            yield Table(columns, list(map(_cells, worthwhile)))
        else:
            yield "Buy nothing: too little on-demand use is steady enough for another plan to pay."
        if tested := [_tested_cells(each, each.backtest) for each in worthwhile if each.backtest]:
            split = next(each.backtest for each in worthwhile if each.backtest)
            yield (
                f"Back-test: sized on the first {split.fitted_hours:,} hours alone, "
                f"and tried on the last {split.tested_hours:,}:"
            )
            yield Table(("KIND", "SCOPE", "WOULD BUY", "USED", "SAVED A MONTH", "WITH HINDSIGHT"), tested)
        for each in self.advice[:_CHARTED] if with_charts else ():
            yield from self._charts(each)
        yield Notes(self.notes)

    def _period(self) -> tuple[str, str]:
        return format_timestamp(self.past.hours[0]), format_timestamp(self.past.hours[-1])

    def _records(self) -> list[Json]:
        return [
            {
                "kind": kind_name(each.target),
                "scope": scope_name(each.target),
                "commitment": round(each.commitment, 3),  # as AWS takes it
                "covers": rounded(each.covers),
                "utilization": rounded(each.utilization),
                "savingPerMonth": monthly(each.saving),
                "demandMayFall": each.may_fall,
                "rate": rounded(each.rate.value),
                "spot": rounded(each.spot.value),
                "backtest": _backtest(each.backtest) if each.backtest else None,
            }
            for each in self.advice
        ]

    def _charts(self, advice: Advice) -> Iterator[Lines]:
        hours, load = self.past.hours, advice.load
        series = {
            "On demand": list(zip(hours, load.on_demand, strict=True)),
            "Covered by the purchase": [(hours[0], advice.covers), (hours[-1], advice.covers)],
        }
        if any(load.spot):
            series["On demand and spot"] = [(t, d + s) for t, d, s in zip(hours, *load, strict=True)]
        beyond = ", beyond what you hold" if self.held.compute or self.held.families else ""
        yield Lines(f"{advice.target}: use against commitment{beyond}", "$/h of list price", series)

        def point(covers: float) -> tuple[float, float]:
            return covers * advice.rate.value, advice.cost(covers) * HOURS_A_MONTH

        largest = max(1.5 * advice.covers, *load.on_demand) or 1
        sizes = sorted({advice.covers, *(largest * step / _SIZES for step in range(_SIZES + 1))})
        costs = {"Cost": list(map(point, sizes)), "Advised": [point(advice.covers)]}
        yield Lines(f"{advice.target}: cost against the size bought", "A month", costs, "Commitment, $/h")


def _cells(advice: Advice) -> list[str]:
    return [
        kind_name(advice.target),
        scope_name(advice.target),
        f"{dollars(advice.commitment)}/h",
        f"{dollars(advice.covers)}/h",
        _percent(advice.utilization),
        in_a_month(advice.saving),
        _percent(advice.may_fall),
    ]


def _tested_cells(advice: Advice, backtest: Backtest) -> list[str]:
    return [
        kind_name(advice.target),
        scope_name(advice.target),
        f"{dollars(backtest.covers * advice.rate.value)}/h",
        _percent(backtest.utilization),
        in_a_month(backtest.saving),
        in_a_month(backtest.best_saving),
    ]


def _backtest(backtest: Backtest) -> Json:
    return {
        "fittedHours": backtest.fitted_hours,
        "testedHours": backtest.tested_hours,
        "covers": rounded(backtest.covers),
        "utilization": rounded(backtest.utilization),
        "savingPerMonth": monthly(backtest.saving),
        "bestSavingPerMonth": monthly(backtest.best_saving),
    }


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"

"""What `veneer savings` prints."""

import csv
import json
import re
import sys
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

import click

from veneer.cli.render import Cell, console, print_table, styled
from veneer.cli.savings.bars import chart
from veneer.karpenter.fields import Json
from veneer.savings.accounting.idle import HOURS_A_MONTH, History, Row, Statement
from veneer.savings.accounting.recovery import Recovery
from veneer.savings.commitments.usage import Kind, Usage
from veneer.text import count, printable, some
from veneer.times import format_timestamp

_DAY = 86400
_SOON = 30 * _DAY
_FIELDS = ("kind", "scope", "committed", "used", "unit", "unusedDollarsPerHour", "ends")
_HISTORY_FIELDS = ("time", "unusedDollarsPerHour")


class Report(NamedTuple):
    usage: Usage
    money: Statement
    recoveries: list[Recovery] | None
    history: History | None
    since: float
    now: float
    failure: str

    @property
    def problems(self) -> list[str]:
        return [*self.usage.doubts(self.now), *filter(None, [self.failure])]

    def show(self) -> None:
        if self.usage.error:
            return
        columns = ("KIND", "SCOPE", "COMMITTED", "USED", "IDLE/HOUR", "IDLE/MONTH", "ENDS")
        if self.money.rows:
            print_table("", columns, map(self._cells, self.money.rows))
        elif self.money.sound:
            click.echo(f"{self.usage.source} shows no Savings Plans or Reserved Instances for EC2.")
        click.echo(f"Idle: {self._total()}.")
        if self.recoveries is not None:
            self._show_recoveries(self.recoveries)
        if self.history:
            self._show_history(self.history)
        click.echo("".join(f"\nnote: {printable(note)}" for note in self._notes()))

    def show_json(self) -> None:
        recovered = None if self.recoveries is None else sum(each.dollars for each in self.recoveries)
        report: Json = {
            "commitments": self._records(),
            "unusedDollarsPerMonth": _monthly(self.money.idle),
            "recoverableDollarsPerMonth": _monthly(recovered),
            "notes": [*self.problems, *self._notes()],
        }
        if self.recoveries is not None:
            report["recoverable"] = [
                {
                    "pool": each.pool,
                    "commitments": list(map(str, each.commitments)),
                    "vcpus": each.vcpus,
                    "dollarsPerMonth": _monthly(each.dollars),
                    "settings": each.settings,
                }
                for each in self.recoveries
            ]
        if self.since:
            report["history"] = self._points() if self.history else None
        click.echo(json.dumps(report, indent=2))

    def show_csv(self) -> None:
        """One table to a file: the history if that was asked for."""
        fields, records = (_HISTORY_FIELDS, self._points()) if self.since else (_FIELDS, self._records())
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([fields, *([_as_text(record[name]) for name in fields] for record in records)])
        for note in self._notes():
            click.echo(f"note: {printable(note)}", err=True)

    def _records(self) -> list[Json]:
        return [
            {
                "kind": row.kind,
                "scope": row.scope,
                "committed": row.committed,
                "used": row.used,
                "unit": "instances" if row.target.kind is Kind.RESERVED else "$/h",
                "unusedDollarsPerHour": row.idle,
                "ends": row.ends and format_timestamp(row.ends),
            }
            for row in self.money.rows
        ]

    def _points(self) -> list[Json]:
        points = sorted(self.history.idle.items()) if self.history else []
        return [{"time": format_timestamp(t), "unusedDollarsPerHour": round(idle, 6)} for t, idle in points]

    def _cells(self, row: Row) -> list[Cell]:
        def amount(value: float | None) -> str:
            if value is None:
                return "unknown"
            return f"{round(value, 2):,g} RIs" if row.target.kind is Kind.RESERVED else f"{_dollars(value)}/h"

        share = f" ({row.used / row.committed:.0%})" if row.used is not None and row.committed else ""
        ends: Cell = format_timestamp(row.ends)[:10] if row.ends else "unknown"
        if row.ends and row.ends - self.now < _SOON:
            ends = styled(f"{ends} ({self._wait(row.ends)})", "yellow")
        idle = _dollars(row.idle), _dollars(_monthly(row.idle), 0)
        return [row.kind, row.scope, amount(row.committed), amount(row.used) + share, *idle, ends]

    def _wait(self, until: float) -> str:
        days = int((until - self.now) / _DAY)
        return f"in {count(days, 'day')}" if days else "within a day"

    def _total(self) -> str:
        if self.money.idle is None:
            return "unknown"
        return f"{'at least' if self.money.unpriced else 'about'} {_a_month(self.money.idle)}"

    def _show_recoveries(self, recoveries: list[Recovery]) -> None:
        if not recoveries:
            click.echo("This cluster has no spot or uncovered node that an idle commitment could take over.")
            return
        click.echo(
            f"This cluster could recover about {_a_month(sum(each.dollars for each in recoveries))}:\n"
        )
        rows = [
            [
                each.pool,
                _dollars(_monthly(each.dollars), 0),
                f"{each.vcpus:,}",
                some(list(map(str, each.commitments))),
                "; ".join(each.settings)
                or "nothing: it asks for cover. `veneer status` shows how far that is",
            ]
            for each in recoveries
        ]
        print_table("", ("POOL", "A MONTH", "VCPUS", "ONTO", "TO DO"), rows)

    def _show_history(self, history: History) -> None:
        if not history.idle:
            click.echo(f"\n{self.usage.source} has no history of Savings Plans in that time.")
            return
        click.echo("\nIdle in Savings Plans, $/h:")
        click.echo("\n".join(chart(history, self.now - self.since, console().options.ascii_only)))
        mean, hours = fmean(history.idle.values()), len(history.idle) * history.step / 3600
        click.echo(f"{_dollars(mean)}/h on average, and about {_dollars(mean * hours, 0)} in all.")

    def _notes(self) -> Iterator[str]:
        if self.money.idle:
            yield f"A month is an estimate: {HOURS_A_MONTH} hours like this moment. Your bill is what counts."
        for row in self.money.rows:
            if row.ends and row.ends - self.now < _SOON:
                yield f"The first of the {row.target} ends {self._wait(row.ends)}."
        if unpriced := [target.instance_type for target in self.money.unpriced]:
            yield f"The total leaves out RIs for {some(unpriced)}: {self.usage.source} lacks their price."
        if self.recoveries:
            yield (
                "Recoverable is an estimate: the spot and uncovered spend of nodes, if their pods can "
                f"move. Prices that {self.usage.source} lacks are estimated from vCPUs and memory."
            )
        yield from self.usage.notes


def _monthly(hourly: float | None) -> float | None:
    return None if hourly is None else round(hourly * float(HOURS_A_MONTH), 2)


def _a_month(hourly: float) -> str:
    return f"{_dollars(_monthly(hourly), 0)} a month"


def _dollars(value: float | None, digits: int = 2) -> str:
    return "unknown" if value is None else f"${value:,.{digits}f}"


def _as_text(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    # One that splits lines at semicolons would find a new cell after each.
    return re.sub(r"(^|;)(?=[\s\"]*[-+=@])", r"\1'", printable(cell))

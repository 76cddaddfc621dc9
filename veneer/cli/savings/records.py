"""What `veneer savings` prints for programs and spreadsheets."""

import json

import click

from veneer.cli.document import monthly, rounded, show_csv
from veneer.cli.savings.report import Report
from veneer.karpenter.fields import Json
from veneer.savings.accounting.idle import History, Statement, kind_name, scope_name
from veneer.savings.accounting.review import Review
from veneer.savings.commitments.usage import Kind
from veneer.times import format_timestamp

_FIELDS = ("kind", "scope", "committed", "used", "unit", "unusedDollarsPerHour", "ends")
_HISTORY_FIELDS = ("time", "unusedDollarsPerHour", "committedDollarsPerHour", "unusedReservedInstances")


def show_json(report: Report) -> None:
    review, past = report.review, report.past
    outlook = review.outlook
    fields: Json = {
        "commitments": _commitments(review.money),
        "unusedDollarsPerMonth": monthly(review.money.idle),
        "recoverableDollarsPerMonth": monthly(review.recovered()),
        "notes": [*report.problems, *report.notes()],
        "idleDollarsPerMonth": monthly(review.idle),
        "uncoveredDollarsPerHour": rounded(review.usage.uncovered),
        "capacityReservations": [
            {
                "instanceType": each.instance_type,
                "zone": each.zone,
                "empty": each.empty,
                "dollarsPerHour": rounded(each.dollars),
            }
            for each in review.usage.empty_capacity
        ],
        "unrecoverable": [
            {
                "kind": kind_name(each.target),
                "scope": scope_name(each.target),
                "dollarsPerMonth": monthly(each.dollars),
                "why": each.why,
            }
            for each in (outlook.stranded if outlook else ())
        ],
        "clusters": _clusters(review),
        "savedDollars": None if past.saved is None else round(past.saved, 2),
    }
    if outlook:
        fields["recoverable"] = [
            {
                "pool": each.pool,
                "commitments": list(map(str, each.commitments)),
                "vcpus": each.vcpus,
                "dollarsPerMonth": monthly(each.dollars),
                "settings": each.settings,
                "context": each.context,
                "takesDollarsPerMonth": monthly(each.takes),
                "steering": each.steering,
                "later": each.later,
            }
            for each in outlook.recoveries
        ]
    if past.seconds:
        fields["history"] = _points(past.history) if past.history else None
    click.echo(json.dumps(fields, indent=2))


def show_table(report: Report) -> None:
    """One table to a file: the history if that was asked for."""
    if report.past.seconds:
        show_csv(_HISTORY_FIELDS, _points(report.past.history) if report.past.history else [], report.notes())
    else:
        show_csv(_FIELDS, _commitments(report.review.money), report.notes())


def _commitments(money: Statement) -> list[Json]:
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
        for row in money.rows
    ]


def _clusters(review: Review) -> list[Json]:
    counted = [
        {
            "context": context,
            "recoverableDollarsPerMonth": monthly(review.recovered(context)),
            "takesDollarsPerMonth": monthly(review.taken(context)),
        }
        for context in review.contexts
    ]
    left_out = [
        {"context": context, "recoverableDollarsPerMonth": None, "error": why}
        for context, why in review.left_out.items()
    ]
    return [*counted, *left_out]


def _points(history: History) -> list[Json]:
    return [
        {
            "time": format_timestamp(time),
            "unusedDollarsPerHour": rounded(idle),
            "committedDollarsPerHour": rounded(history.committed.get(time)),
            "unusedReservedInstances": rounded(history.idle_ris.get(time)),
        }
        for time, idle in sorted(history.idle.items())
    ]

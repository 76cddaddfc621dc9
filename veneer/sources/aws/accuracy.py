"""Does the use that Veneer works out agree with what AWS billed?"""

from collections.abc import Iterator, Mapping

from veneer.diagnosis import Result
from veneer.savings.commitments.usage import Kind
from veneer.sources.aws.api import AwsError
from veneer.sources.aws.daily import NO_DATA
from veneer.sources.aws.explorer import DAYS_COMPARED, last_settled_day
from veneer.sources.aws.reader import Reader

CHECK = "aws-accuracy"
_POINTS_ALLOWED = 5
_NAMES = {
    Kind.COMPUTE: "Compute Savings Plans",
    Kind.EC2_INSTANCE: "EC2 Instance Savings Plans",
    Kind.RESERVED: "Reserved Instances",
}
_NO_RECORD = (
    "Veneer has no record of that day to compare it with. It needs a publisher that ran then, "
    "or for Savings Plans a prometheusUrl that has the reconciler's metrics."
)
_TOO_LOW = (
    "So Veneer sees room that isn't there. Check that every account and region is read, "
    "and that commitments.sharing is right."
)
_TOO_HIGH = (
    "So Veneer leaves room unused. Check commitments.sharing and commitments.unseenDollars, "
    "and whether accounts that are not read own commitments."
)


def check_accuracy(reader: Reader, worked_out: Mapping[Kind, float], now: float) -> Iterator[Result]:
    """One result for each kind that the reader last listed. `worked_out` is for the last settled day."""
    day = last_settled_day(now)
    for kind, name in _NAMES.items():
        if not any(each.commitment.kind is kind and each.holds(now) for each in reader.purchases):
            continue
        try:
            billed = _billed(reader, kind, now)
        except AwsError as error:
            yield Result(CHECK, "skipped" if error.code == NO_DATA else "warning", f"{name}: {error}")
            continue
        said = f"On {day}, AWS billed the {name} as {billed:.1f}% used"
        if kind not in worked_out:
            yield Result(CHECK, "skipped", f"{said}. {_NO_RECORD}")
        elif abs(difference := worked_out[kind] - billed) <= _POINTS_ALLOWED:
            yield Result(CHECK, "ok", f"{said}, and Veneer worked out {worked_out[kind]:.1f}%.")
        else:
            advice = _TOO_LOW if difference < 0 else _TOO_HIGH
            yield Result(CHECK, "warning", f"{said}, but Veneer worked out {worked_out[kind]:.1f}%. {advice}")


def _billed(reader: Reader, kind: Kind, now: float) -> float:
    """The percent used on the last settled day."""
    purchases = [each for each in reader.purchases if each.commitment.kind is kind and each.holds(now)]
    owning = {each.commitment.account for each in purchases}
    owners, explorer = [api for api in reader.accounts.all() if api.account in owning], reader.explorer
    if kind is Kind.RESERVED:
        figures = ("PurchasedHours", "UnusedHours")
        bought, unused = (explorer.of_reservations(each, owners, DAYS_COMPARED, now) for each in figures)
    else:
        figures = ("TotalCommitment", "UnusedCommitment")
        bought, unused = (explorer.of_plans(each, owners, purchases, DAYS_COMPARED, now) for each in figures)
    day = str(last_settled_day(now))
    if not bought.get(day) or day not in unused:
        raise AwsError(f"Cost Explorer has no figures for {day} yet.", NO_DATA)
    return 100 - 100 * unused[day] / bought[day]

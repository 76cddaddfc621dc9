"""What a new Savings Plan would charge, for one year with nothing up front."""

from collections.abc import Iterator, Sequence

from veneer.config import Config
from veneer.karpenter.fields import Json
from veneer.savings.accounting.shares import Offers
from veneer.savings.commitments.usage import Kind
from veneer.sources.aws import calls, platforms
from veneer.sources.aws.accounts import Accounts
from veneer.times import DAY

_KINDS = {"Compute": Kind.COMPUTE, "EC2Instance": Kind.EC2_INSTANCE}
_TYPES_A_CALL = 50


def offers(config: Config, names: Sequence[str]) -> Offers:
    """For Linux on shared hardware, in the cluster's region."""

    def parse(row: Json) -> Iterator[tuple[Kind, str, float]]:
        offer = row["savingsPlanOffering"]
        if offer["durationSeconds"] == 365 * DAY and "BoxUsage" in row["usageType"]:
            name = next(each["value"] for each in row["properties"] if each["name"] == "instanceType")
            yield _KINDS[offer["planType"]], name, float(row["rate"])

    api = Accounts(config).caller
    found: dict[Kind, dict[str, float]] = {kind: {} for kind in _KINDS.values()}
    for start in range(0, len(names), _TYPES_A_CALL):
        filters = {
            "region": [api.region],
            "tenancy": ["shared"],
            "instanceType": names[start:][:_TYPES_A_CALL],
        }
        for kind, name, rate in api.read(
            calls.OFFERS,
            parse,
            savingsPlanTypes=list(_KINDS),
            savingsPlanPaymentOptions=["No Upfront"],
            products=["EC2"],
            operations=[platforms.PLAIN],
            filters=[{"name": name, "values": values} for name, values in filters.items()],
        ):
            found[kind][name] = rate
    return found

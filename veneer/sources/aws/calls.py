"""Every call that Veneer makes to AWS. The policy in docs/aws.md is held to this list."""

from typing import NamedTuple


class Call(NamedTuple):
    service: str
    operation: str
    answer: str  # the field that holds it
    token: str = "NextToken"
    page: tuple[str, int] | None = None  # the field that sizes a page, and its value

    @property
    def action(self) -> str:
        """As IAM names it."""
        return f"{self.service}:{self.operation}"


_PAGE = ("MaxResults", 500)  # half of EC2's largest, as a page of instances is megabytes, and is held whole

IDENTITY = Call("sts", "GetCallerIdentity", "Account")  # needs no right
ASSUME_ROLE = Call("sts", "AssumeRole", "Credentials")
ORGANIZATION = Call("organizations", "DescribeOrganization", "Organization")
MEMBERS = Call("organizations", "ListAccounts", "Accounts")
PREFERENCES = Call("billing", "GetBillingPreferences", "billingPreferences", "nextToken")

PLANS = Call("savingsplans", "DescribeSavingsPlans", "savingsPlans", "nextToken", ("maxResults", 1000))
RATES = Call("savingsplans", "DescribeSavingsPlanRates", "searchResults", "nextToken", ("maxResults", 1000))
OFFERS = Call(
    "savingsplans", "DescribeSavingsPlansOfferingRates", "searchResults", "nextToken", ("maxResults", 1000)
)

REGIONS = Call("ec2", "DescribeRegions", "Regions")
RESERVED = Call("ec2", "DescribeReservedInstances", "ReservedInstances")
INSTANCES = Call("ec2", "DescribeInstances", "Reservations", page=_PAGE)
CAPACITY = Call("ec2", "DescribeCapacityReservations", "CapacityReservations", page=_PAGE)
HOSTS = Call("ec2", "DescribeHosts", "Hosts", page=_PAGE)

SPOT_PRICES = Call("ec2", "DescribeSpotPriceHistory", "SpotPriceHistory", page=_PAGE)
LIST_PRICES = Call("pricing", "GetProducts", "PriceList", page=("MaxResults", 100))

# AWS charges for each of these.
UTILIZATION = Call("ce", "GetSavingsPlansUtilization", "SavingsPlansUtilizationsByTime")
COSTS = Call("ce", "GetCostAndUsage", "ResultsByTime", "NextPageToken")
RESERVED_USE = Call("ce", "GetReservationUtilization", "UtilizationsByTime", "NextPageToken")

"""How much of the Savings Plans was idle, day by day, from Cost Explorer."""

import math
from datetime import UTC, datetime

from veneer.config import Config
from veneer.errors import InputError
from veneer.savings.accounting.idle import History
from veneer.sources.aws import inventory
from veneer.sources.aws.accounts import Accounts
from veneer.sources.aws.explorer import DAY, Explorer

_LONGEST = 365  # days. Cost Explorer keeps 13 months


def idle(config: Config, seconds: float, now: float) -> History:
    if not config.commitments.cost_explorer:
        raise InputError(
            "With source aws, --since asks Cost Explorer, which charges $0.01 a call. "
            "Set commitments.costExplorer, or VENEER_COMMITMENTS_COST_EXPLORER=true."
        )
    days = min(math.ceil(seconds / DAY), _LONGEST)
    accounts = Accounts(config).all()
    plans = [
        plan
        for account in accounts
        for plan in inventory.plans(account, ("active", "retired"))
        if plan.ends > now - (days + 2) * DAY
    ]
    daily = Explorer().idle(accounts, plans, days, now)
    starts = {
        datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp(): idle for day, idle in daily.items()
    }
    return History(DAY, starts)

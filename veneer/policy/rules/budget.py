"""Disruption budgets that the CRD accepts, and that stop all disruption or leave it without a limit."""

from collections.abc import Iterator

from veneer.karpenter.fields import SchemaError
from veneer.policy.findings import Finding, error, warning
from veneer.policy.rules.schema import MAX_BUDGETS, is_templated
from veneer.policy.subject import Subject
from veneer.scheduling.budgets import (
    DEFAULT,
    DRIFTED,
    PATH,
    REASONS,
    UNDERUTILIZED,
    Budgets,
    outlook,
    parse_budgets,
    unlimited_windows,
)

ID = "budget"
_MOST_ADVISED = 3  # budgets
_VERBS = {DRIFTED: "drift", UNDERUTILIZED: "consolidate"}


def check(subject: Subject) -> Iterator[Finding]:
    pool = subject.reach.pool
    try:
        budgets = parse_budgets(pool.spec)
    except SchemaError:  # `schema` reports it
        return
    if budgets in (DEFAULT, ()) or len(budgets) > MAX_BUDGETS:
        return
    if unreadable := [(index, budget.error) for index, budget in enumerate(budgets) if budget.error]:
        for index, problem in unreadable:
            if not is_templated(pool.spec["disruption"]["budgets"][index].get("schedule")):
                message = (
                    f"Karpenter can't read budgets[{index}].schedule, so it disrupts nothing: {problem}."
                )
                yield error(ID, f"{PATH}[{index}].schedule", message)
    else:
        # Empty nodes are left out: removing them all at once, or never, hurts no pod.
        yield from _over_time(budgets, [DRIFTED, UNDERUTILIZED] if pool.consolidates else [DRIFTED])


def _over_time(budgets: Budgets, reasons: list[str]) -> Iterator[Finding]:
    frozen, unlimited, shut = outlook(budgets)
    stops = [(i, budget) for i, budget in enumerate(budgets) if not budget.amount and not budget.schedule]
    meant = {reason for _, budget in stops for reason in budget.reasons}
    if never := [_VERBS[reason] for reason in reasons if reason in frozen and reason not in meant]:
        message = (
            f"nodes never {' or '.join(never)}: a window of 0 nodes is always active. Shorten its duration."
        )
        yield error(ID, PATH, message)
    elif shut:
        message = (
            f"the window of budgets[{shut[0]}] never opens: the strictest active budget wins, and it is 0."
        )
        yield error(ID, f"{PATH}[{shut[0]}]", f"{message} Schedule the 0 for the hours outside the window.")
    elif brake := [index for index, budget in stops if budget.reasons == REASONS]:
        # This is also the emergency brake, so no mode denies it.
        message = "nodes never drift, consolidate or go when empty. Give the 0 a schedule, or reasons."
        yield warning(ID, f"{PATH}[{brake[0]}]", message)
    if free := [reason for reason in reasons if reason in unlimited]:
        message = f"outside the windows nothing limits disruption ({', '.join(free)})."
        yield error(ID, PATH, f"{message} {_advice(budgets, free)}")


def _advice(budgets: Budgets, reasons: list[str]) -> str:
    """The strictest active budget wins, so one without a schedule would also narrow the user's windows."""
    if not any(budget.amount for budget in budgets if set(reasons) & set(budget.reasons)):
        return "Add {nodes: 10%}."
    gaps = {reason: unlimited_windows(budgets, reason) for reason in reasons}
    added = {
        window: ", ".join(reason for reason in reasons if window in gaps[reason])
        for windows in gaps.values()
        for window in windows
    }
    if not 0 < len(added) <= _MOST_ADVISED:
        return 'Add a budget of "0" nodes, scheduled for the hours outside them.'
    listed = (
        f'{{nodes: "0", reasons: [{named}], schedule: "{window.schedule}", duration: {window.duration}}}'
        for window, named in added.items()
    )
    return f"Add {' and '.join(listed)}."

"""What `veneer savings` tells people."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from veneer.cli.document import Bars, Block, Drawing, Lines, Notes, Table, dollars, in_a_month
from veneer.cli.render import Cell, console, styled
from veneer.cli.savings.bars import chart
from veneer.savings.accounting.held import ENDS_SOON
from veneer.savings.accounting.idle import HOURS_A_MONTH, History, Row, kind_name, scope_name
from veneer.savings.accounting.recovery import Outlook
from veneer.savings.accounting.review import Review
from veneer.savings.commitments.usage import Kind
from veneer.sources.past import Past
from veneer.text import count, some
from veneer.times import DAY, HOUR, format_duration, format_timestamp

_MOST_BARS = 15


class Report(NamedTuple):
    review: Review
    past: Past
    now: float

    @property
    def problems(self) -> list[str]:
        left_out = [f"Context {name} is left out: {why}" for name, why in self.review.left_out.items()]
        return [*self.review.usage.doubts(self.now), *left_out, *filter(None, [self.past.failure])]

    def blocks(self, with_problems: bool = False) -> Iterator[Block]:
        if with_problems:
            yield from (f"Warning: {problem}" for problem in self.problems)
        if self.review.usage.error:
            return
        yield from self._present()
        if self.review.outlook:
            yield from self._outlook(self.review.outlook)
        if self.past.history:
            yield from self._history(self.past.history)
        if self.past.saved is not None:
            period = self.past.seconds
            last = format_duration(period) if period % DAY else count(int(period / DAY), "day")
            yield f"Saved by cover pools in the last {last}: about {dollars(self.past.saved)}."
        yield Notes(list(self.notes()))

    def notes(self) -> Iterator[str]:
        usage, money, outlook = self.review.usage, self.review.money, self.review.outlook
        if self.review.idle:
            yield f"A month is an estimate: {HOURS_A_MONTH} hours like this moment. Your bill is what counts."
        for row in money.rows:
            if row.ends and row.ends - self.now < ENDS_SOON:
                yield f"The first of the {row.target} ends {self._wait(row.ends)}. See `veneer advise`."
        if unpriced := [target.instance_type for target in money.unpriced]:
            yield f"The total leaves out RIs for {some(unpriced)}: {usage.source} lacks their price."
        if understated := [row.scope for row in money.rows if row.understated]:
            yield f"The cost of RIs for {some(understated)} is partial: it lacks what was paid up front."
        if usage.empty_capacity:
            yield (
                "Empty places are at list price. A commitment that pays for one counts as used. Cancel the "
                "reservation, or select it in an EC2NodeClass and allow the capacity type reserved in a pool."
            )
        if (self.review.recovered() or 0) > (money.idle or 0):
            yield "More can be recovered than is idle: a commitment's rates are below list prices."
        if outlook and outlook.recoveries:
            yield (
                "Recoverable is an estimate: the spot and uncovered spend of nodes, if their pods can "
                f"move. Prices that {usage.source} lacks are estimated from vCPUs and memory."
            )
        yield from self.past.notes
        yield from usage.notes

    def _present(self) -> Iterator[Block]:
        usage, money = self.review.usage, self.review.money
        if money.rows:
            columns = ("KIND", "SCOPE", "COMMITTED", "USED", "IDLE/HOUR", "IDLE/MONTH", "ENDS")
            yield Table(columns, list(map(self._cells, money.rows)))
        elif money.sound:
            yield f"{usage.source} shows no Savings Plans or Reserved Instances for EC2."
        if usage.empty_capacity:
            rows = [
                [
                    each.instance_type,
                    each.zone,
                    f"{each.empty:,}",
                    dollars(each.dollars),
                    in_a_month(each.dollars),
                ]
                for each in usage.empty_capacity
            ]
            yield Table(("CAPACITY RESERVATION", "ZONE", "EMPTY", "IDLE/HOUR", "IDLE/MONTH"), rows)
        yield f"Idle: {self._total()}."
        if usage.uncovered is not None:
            yield f"On demand, with no commitment: about {in_a_month(usage.uncovered)} a month at list price."
        priced = [
            (f"{r.kind} {r.scope}", r.cost - r.idle, r.idle)
            for r in money.rows
            if r.cost and r.idle is not None
        ]
        if priced:
            labels, used, idle = zip(*sorted(priced, key=lambda bar: -bar[2])[:_MOST_BARS], strict=True)
            yield Bars(
                "The commitments now, in $/h, the most idle first", labels, {"Used": used, "Idle": idle}
            )

    def _cells(self, row: Row) -> list[Cell]:
        def amount(value: float | None) -> str:
            if value is None:
                return "unknown"
            return f"{round(value, 2):,g} RIs" if row.target.kind is Kind.RESERVED else f"{dollars(value)}/h"

        share = f" ({row.used / row.committed:.0%})" if row.used is not None and row.committed else ""
        ends: Cell = format_timestamp(row.ends).partition("T")[0] if row.ends else "unknown"
        if row.ends and row.ends - self.now < ENDS_SOON:
            ends = styled(f"{ends} ({self._wait(row.ends)})", "yellow")
        idle = dollars(row.idle), in_a_month(row.idle)
        return [row.kind, row.scope, amount(row.committed), amount(row.used) + share, *idle, ends]

    def _wait(self, until: float) -> str:
        days = int((until - self.now) / DAY)
        return f"in {count(days, 'day')}" if days else "within a day"

    def _total(self) -> str:
        review = self.review
        if review.idle is None:
            return "unknown"
        places = review.usage.empty_capacity
        total = f"{'at least' if review.money.unpriced else 'about'} {in_a_month(review.idle)} a month"
        empty = count(sum(each.empty for each in places), "empty place")
        return f"{total}, of which {in_a_month(review.empty)} is for {empty}" if places else total

    def _outlook(self, outlook: Outlook) -> Iterator[Block]:
        contexts = self.review.contexts
        fleet = len(contexts) + len(self.review.left_out) > 1
        who = count(len(contexts), "cluster") if fleet else "This cluster"
        if not outlook.recoveries:
            yield f"{who} can recover nothing: an idle commitment could take over no spot or uncovered node."
        else:
            later = sum(each.dollars for each in outlook.recoveries if each.later)
            wait = f", of which {in_a_month(later)} only as nodes are replaced" if later else ""
            yield f"{who} could recover about {in_a_month(self.review.recovered())} a month{wait}:"
            if fleet:
                parts = [
                    [name, in_a_month(self.review.recovered(name)), in_a_month(self.review.taken(name))]
                    for name in contexts
                ]
                yield Table(("CONTEXT", "SAVES A MONTH", "TAKES OF THE IDLE"), parts)
            rows = [
                [
                    f"{each.context}/{each.pool}" if fleet else each.pool,
                    in_a_month(each.dollars),
                    f"{each.vcpus:,}",
                    some(list(map(str, each.commitments))),
                    "; ".join(each.settings) or " ".join(["nothing.", *each.steering]),
                ]
                for each in outlook.recoveries
            ]
            yield Table(("POOL", "A MONTH", "VCPUS", "ONTO", "TO DO"), rows)
        if outlook.stranded:
            yield "This would stay idle:"
            rows = [
                [kind_name(s.target), scope_name(s.target), in_a_month(s.dollars), s.why]
                for s in outlook.stranded
            ]
            yield Table(("KIND", "SCOPE", "A MONTH", "WHY"), rows)

    def _history(self, history: History) -> Iterator[Block]:
        if not history.idle:
            yield f"{self.review.usage.source} has no history of commitments in that time."
            return
        bars = chart(history, self.now - self.past.seconds, console().options.ascii_only)
        yield Drawing(["Idle in commitments, $/h:", *bars])
        if committed := [point for point in sorted(history.committed.items()) if point[0] in history.idle]:
            used = [(time, whole - history.idle[time]) for time, whole in committed]
            yield Lines("Use against commitment", "$/h", {"Used": used, "Committed": committed})
        mean, hours = fmean(history.idle.values()), len(history.idle) * history.step / HOUR
        yield f"Idle then: {dollars(mean)}/h on average, and about {dollars(mean * hours, 0)} in all."
        if any(history.idle_ris.values()):
            yield f"Idle RIs: {fmean(history.idle_ris.values()):,.1f} on average."

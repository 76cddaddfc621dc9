"""Tables of figures, from the records in a folder."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dev.karpenter_bench import record
from dev.karpenter_bench.figures import Figures, figures
from dev.karpenter_bench.scenarios import SCENARIOS
from dev.karpenter_bench.worlds import summary

_TOLERATED = 1.03  # of the bill with no Veneer


def runs_of(folder: Path, name: str) -> list[Path]:
    return sorted(path.parent for path in folder.glob(f"{name}-[0-9]/{record.FILE}"))


class Results:
    def __init__(self, folder: Path, minutes: float) -> None:
        """Each run is read up to `minutes`."""
        self._folder = folder
        self._scenarios = {name: scenario.cut(minutes) for name, scenario in SCENARIOS.items()}
        self.finished: dict[str, list[Figures]] = {}  # by scenario
        self.unfinished: dict[str, Figures] = {}  # by run
        for name, scenario in self._scenarios.items():
            for run in runs_of(folder, name):
                if not (events := record.read(run, scenario.minutes)):
                    continue
                found = figures(events, scenario.measured_from)
                if found.minutes >= scenario.minutes:
                    self.finished.setdefault(name, []).append(found)
                else:
                    self.unfinished[run.name] = found

    def median(self, name: str) -> Figures | None:
        found = self.finished.get(name)
        return Figures(*map(statistics.median, zip(*found, strict=True))) if found else None

    def scenarios(self) -> Iterator[str]:
        """Medians of each scenario's finished runs, and a row of its own for each unfinished one."""
        rows = [_row(name, str(len(found)), found) for name, found in self.finished.items()]
        rows += [_row(name, f"at minute {f.minutes:.0f}", [f]) for name, f in self.unfinished.items()]
        return _table(
            "Scenario | Runs | Bill, $/h | Used | Beyond | Peak beyond, $/h | Replaced | Last, minute "
            "| Evictions | Moves | Pods moved | Pods on cover nodes | Harmed | Pending | vCPUs past a limit",
            rows,
        )

    def worlds(self) -> Iterator[str]:
        """Bills are for the whole run, so they include what it costs to move."""
        rows = []
        for world in (name.removesuffix(".none") for name in self.finished if name.startswith("world.")):
            if none := self.median(f"{world}.none"):
                steered = [self.median(f"{world}.{steering}") for steering in ("cover", "move")]
                rows.append(
                    [
                        world.removeprefix("world."),
                        summary(self._scenarios[f"{world}.none"]),
                        f"{none.whole_bill:.2f}",
                        *(_change(each, none) if each else "" for each in steered),
                        *(f"{each.used:.0%}" if each else "" for each in (none, *steered)),
                        *(f"{each.evictions:g}" if each else "" for each in (none, *steered)),
                    ]
                )
        return _table(
            "World | It has | Bill with no Veneer, $/h | With cover | With move | Used: none | cover | move "
            "| Evictions: none | cover | move",
            rows,
        )

    def savings(self) -> Iterator[str]:
        """What Veneer said that it would save, and that it had saved, beside the difference of the bills."""
        rows = []
        for name in self.finished:
            steered, none = self.median(name), self.median(f"{name.rpartition('.')[0]}.none")
            if steered and none and not name.endswith(".none"):
                hourly = none.bill - steered.bill
                in_all = (none.whole_bill - steered.whole_bill) * steered.minutes / 60
                rows.append([name, *_beside(none.estimated, hourly), *_beside(steered.counted, in_all)])
        return _table(
            "Scenario | Estimated, $/h | Saved, $/h | Estimate is off by "
            "| Counted, $ | Saved in the whole run, $ | Counter is off by",
            rows,
        )


def _beside(claimed: float, measured: float) -> list[str]:
    error = f"{claimed / measured - 1:+.0%}" if claimed and measured > 0 else ""
    return [f"{claimed:.2f}" if claimed else "", f"{measured:.2f}", error]


def _change(steered: Figures, none: Figures) -> str:
    ratio = steered.whole_bill / none.whole_bill
    return f"**{ratio - 1:+.1%}**" if ratio > _TOLERATED else f"{ratio - 1:+.1%}"


def _row(name: str, runs: str, found: Sequence[Figures]) -> list[str]:
    middle = Figures(*map(statistics.median, zip(*found, strict=True)))
    evictions = sorted(each.evictions for each in found)
    return [
        name,
        runs,
        f"{middle.bill:.2f}",
        f"{middle.used:.1%}",
        f"{middle.beyond:.1%}",
        f"{middle.peak_beyond:.2f}",
        f"{middle.replaced:g}",
        f"{middle.last_replaced:.1f}",
        f"{middle.evictions:g}" + (f" ({evictions[0]}-{evictions[-1]})" if len(found) > 1 else ""),
        f"{middle.moves:g}",
        f"{middle.moved:g}",
        f"{middle.on_cover:g}",
        f"{max(each.harmed for each in found):g}",
        f"{max(each.pending for each in found):g}",
        f"{max(each.past_limit for each in found):g}",
    ]


def _table(heading: str, rows: Iterable[Sequence[str]]) -> Iterator[str]:
    if lines := [f"| {' | '.join(row)} |" for row in rows]:
        yield from (f"| {heading} |", "|---" * (heading.count("|") + 1) + "|", *lines, "")

"""A pytest plugin for running test files side by side. `make test` gives each file whole to one worker."""

import os

import pytest

# These wait on real clocks for a minute or more. Started last, one would leave the other workers idle.
_LONGEST_FIRST = (
    "e2e/test_chart_admission_under_faults.py",
    "e2e/test_walks.py",
    "e2e/test_demo.py",
    "e2e/promises/",
    "e2e/test_chart_",
    "e2e/reconciler/",
    "e2e/",
)


def pytest_xdist_auto_num_workers():
    """More than there are cores, as end-to-end tests mostly wait. Each worker starts a control plane."""
    return min((os.cpu_count() or 1) + 3, 8)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    def turn(item):
        matching = (n for n, part in enumerate(_LONGEST_FIRST) if item.nodeid.startswith(f"tests/{part}"))
        return next(matching, len(_LONGEST_FIRST))

    items.sort(key=turn)


def pytest_terminal_summary(terminalreporter):
    """Show the counts that tests report, even when they pass."""
    for report in terminalreporter.getreports("passed"):
        for line in (value for name, value in report.user_properties if name == "measured"):
            terminalreporter.line(f"  {line}")


@pytest.fixture
def report(record_property):
    return lambda line: record_property("measured", line)

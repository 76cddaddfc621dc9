"""Leader election against the real API server, on clocks that the test moves."""

import pytest

from veneer.clients.lease import DURATION, RENEW_DEADLINE, Elector


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def electors(plane, clock):
    first, second = (Elector(plane.api, "default", clock) for _ in range(2))
    assert first.attempt()
    assert not second.attempt()
    return first, second


def test_a_silent_leader_stops_before_the_standby_starts(electors, clock):
    first, second = electors
    clock.now += RENEW_DEADLINE
    assert (first.leading, second.attempt()) == (False, False)
    clock.now += DURATION - RENEW_DEADLINE
    assert (second.attempt(), first.attempt()) == (True, False)


def test_a_renewing_leader_keeps_the_lease(electors, clock):
    first, second = electors
    for _ in range(5):
        clock.now += RENEW_DEADLINE - 1
        assert (first.attempt(), second.attempt()) == (True, False)


def test_a_released_lease_is_taken_at_once(electors):
    first, second = electors
    first.release()
    assert (first.leading, second.attempt()) == (False, True)
    first.release()
    assert not first.attempt()


def test_a_shorter_lease_leaves_a_write_in_flight_the_same_time(plane, clock):
    first, second = (Elector(plane.api, "default", clock, duration=8) for _ in range(2))
    assert (first.attempt(), second.attempt()) == (True, False)
    clock.now += 8 - (DURATION - RENEW_DEADLINE)
    assert (first.leading, second.attempt()) == (False, False)
    clock.now += DURATION - RENEW_DEADLINE
    assert second.attempt()


def test_a_seized_lease_ends_the_lead_at_the_next_renewal(electors):
    first, second = electors
    assert second.seize() == DURATION
    assert (first.attempt(), first.leading, second.leading) == (False, False, True)

from base64 import b64encode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from certs import secret
from certs.issuing import expiry, names, new_authority, signed_by
from certs.rotation import Authority, Lifetimes, marked_published, renewed, rotated

DAY = 86_400
START = 1_800_000_000
HOSTS = ["veneer.system.svc"]
LIFETIMES = Lifetimes(90 * DAY, 360 * DAY)
ROTATION = START + 240 * DAY


def published(known, now, lifetimes=LIFETIMES):
    return marked_published(rotated(known, now, lifetimes), now)


def leaf(current, known, now, hosts=HOSTS):
    return renewed(current, known, hosts, now, LIFETIMES)


@pytest.fixture
def first():
    return published([], START)


def test_a_first_start_waits_for_nothing(first):
    pair = leaf(None, first, START)
    assert signed_by(pair.certificate, first[0].certificate)
    assert (names(pair.certificate), expiry(pair.certificate)) == (HOSTS, START + 90 * DAY)


def test_a_pair_is_renewed_at_two_thirds_of_its_lifetime(first):
    pair = leaf(None, first, START)
    assert leaf(pair, first, START + 60 * DAY - 1) is None
    assert expiry(leaf(pair, first, START + 60 * DAY).certificate) == START + 150 * DAY


def test_a_pair_for_another_name_or_from_another_ca_is_replaced(first):
    assert leaf(leaf(None, first, START, ["other.svc"]), first, START)
    assert leaf(leaf(None, published([], START), START), first, START)


def test_a_pair_never_outlives_its_ca(first):
    assert expiry(leaf(None, first, START + 350 * DAY).certificate) == START + 360 * DAY
    assert leaf(None, first, START + 361 * DAY) is None


def test_a_ca_is_added_at_two_thirds_and_the_old_one_stays_until_it_expires(first):
    assert published(first, ROTATION - 1) == first
    old, new = both = published(first, ROTATION)
    assert [old] == first
    assert published(both, START + 360 * DAY - 1) == both
    assert published(both, START + 360 * DAY) == [new]


def test_a_new_ca_signs_only_once_it_has_been_published_for_a_while(first):
    unpublished = rotated(first, ROTATION, LIFETIMES)
    pair = leaf(None, unpublished, ROTATION + DAY)
    old, new = both = marked_published(unpublished, ROTATION + DAY)
    settled = ROTATION + DAY + LIFETIMES.settling
    assert signed_by(pair.certificate, old.certificate)
    assert signed_by(leaf(None, both, settled - 1).certificate, old.certificate)
    assert signed_by(leaf(pair, both, settled).certificate, new.certificate)


def test_a_ca_whose_key_is_lost_is_trusted_until_every_replica_has_left_it(first):
    pair, now = leaf(None, first, START), START + DAY
    _, new = both = published([Authority(first[0].certificate)], now)
    assert leaf(pair, both, now + 1) is None
    assert signed_by(leaf(pair, both, now + LIFETIMES.settling).certificate, new.certificate)
    assert published(both, now + 2 * LIFETIMES.settling) == both
    assert published(both, now + 3 * LIFETIMES.settling) == [new]


@settings(max_examples=15)
@given(st.integers(3, 40), st.integers(6, 30))
def test_the_pair_is_always_valid_and_trusted_by_an_api_server_that_lags(serving, authority):
    lifetimes = Lifetimes(serving, authority)
    known, pair, now, history = [], None, START + 0.9, []
    while now < START + 2 * authority:
        known = published(known, now, lifetimes)
        history.append((now, known))
        pair = renewed(pair, known, HOSTS, now, lifetimes) or pair
        lagging = next(
            (seen for at, seen in reversed(history) if at <= now - lifetimes.settling), history[0][1]
        )
        now += lifetimes.longest_interval
        assert expiry(pair.certificate) > now
        for trusted in (known, lagging):
            assert any(signed_by(pair.certificate, ca.certificate) for ca in trusted)


def test_the_secret_round_trips_and_keeps_other_keys(first):
    authorities = [*first, Authority(new_authority(START, DAY).certificate)]
    data = secret.encode(authorities, {"note": "aGk=", "ca-old.crt": ""})
    read, damaged = secret.decode(data)
    assert (len(read), damaged, data["note"]) == (2, [], "aGk=")
    assert secret.encode(read, data) == data


@pytest.mark.parametrize("suffix", [".crt", ".key"])
@pytest.mark.parametrize("content", [b"", b"\xff junk", new_authority(START, DAY).key_pem], ids=range(3))
def test_a_damaged_ca_is_reported_and_spares_the_others(first, suffix, content):
    data = secret.encode(published(first, ROTATION), {})
    name = next(name for name in data if name.endswith(suffix))
    read, damaged = secret.decode(data | {name: b64encode(content).decode()})
    assert (len(read), damaged) == (1, [name.removesuffix(suffix)])

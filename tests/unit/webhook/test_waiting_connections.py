from webhook.waiting import IDLE_SECONDS, UNFINISHED_SECONDS, Waiting


def waiting(**connections):
    queue = Waiting()
    for name, since in connections.items():
        queue.add(name, name.startswith("idle"), since)
    return queue


def test_each_kind_has_its_own_deadline():
    queue = waiting(idle=0, slow=0)
    assert queue.overdue(UNFINISHED_SECONDS) == []
    assert queue.overdue(UNFINISHED_SECONDS + 1) == ["slow"]
    assert queue.overdue(IDLE_SECONDS + 1) == ["idle", "slow"]


def test_the_clock_starts_with_the_first_byte_and_more_bytes_do_not_restart_it():
    queue = waiting(idle=0)
    queue.add("idle", False, 100)
    queue.add("idle", False, 109)
    assert (queue.overdue(109), queue.overdue(111)) == ([], ["idle"])


def test_an_answer_restarts_the_clock():
    queue = waiting(idle_busy=0, idle_quiet=1)
    queue.restart("idle_busy", 50)
    assert queue.overdue(IDLE_SECONDS + 2) == ["idle_quiet"]


def test_the_oldest_unfinished_connection_is_given_up_first():
    assert waiting(idle=0, slow=5, slower=6).most_expendable(8) == "slow"


def test_a_connection_that_has_just_begun_outlasts_an_old_idle_one():
    assert waiting(idle=0, fresh=7.9).most_expendable(8) == "idle"
    assert waiting(fresh=7.8, idle=7.9).most_expendable(8) == "fresh"

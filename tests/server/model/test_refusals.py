import pytest

from arena_server.model.refusals import OverLimit, Quota, RateLimit


def test_a_quota_binds_each_holder_apart_and_is_given_back():
    quota = Quota(1, "one at a time")
    with quota.hold("ada"), quota.hold("bob"):
        with pytest.raises(OverLimit, match="one at a time"), quota.hold("ada"):
            pass
        with pytest.raises(OverLimit), quota.hold("ada"):
            pass
    with quota.hold("ada"):
        pass


def test_calls_past_a_burst_wait_for_the_rate_and_delay_no_other_holder():
    pace = RateLimit(rate=2, burst=3)
    assert [pace.delay("flood", now=0) for _ in range(6)] == [0, 0, 0, 0.5, 1, 1.5]
    assert pace.delay("ada", now=0) == 0
    assert [pace.delay("flood", now=100) for _ in range(4)] == [0, 0, 0, 0.5]

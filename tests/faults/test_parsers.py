import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.faults.parsers import SEEDS, TARGETS, feed


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds_are_accepted(name):
    assert [TARGETS[name](seed.encode()) for seed in SEEDS[TARGETS[name]]]


@pytest.mark.parametrize("name", TARGETS)
@given(st.data())
def test_damaged_input_is_read_or_refused_with_a_message(name, data):
    seed = data.draw(st.sampled_from(SEEDS[TARGETS[name]])).encode()
    start = data.draw(st.integers(0, len(seed)))
    stop = data.draw(st.integers(start, min(len(seed), start + 12)))
    feed(TARGETS[name], seed[:start] + data.draw(st.binary(max_size=4)) + seed[stop:])

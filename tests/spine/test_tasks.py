from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from hubbub.pipeline.workers import TASK_SIZE, TEXT_OVERHEAD, task_slices


@given(st.lists(st.integers(0, 2 * TASK_SIZE), max_size=40), st.integers(1, 100))
def test_tasks_hold_every_text_once_in_order_and_none_is_too_large(sizes, count):
    tasks = [sizes[part] for part in task_slices(sizes, SimpleNamespace(count=count))]
    assert [size for task in tasks for size in task] == sizes
    assert all(task and sum(size + TEXT_OVERHEAD for size in task[1:]) <= TASK_SIZE for task in tasks)


def test_a_little_work_is_shared_evenly():
    assert task_slices([100] * 200, SimpleNamespace(count=2)) == [slice(0, 100), slice(100, 200)]

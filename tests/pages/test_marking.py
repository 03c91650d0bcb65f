from hypothesis import given
from hypothesis import strategies as st

from hubbub.server.pages.marking import Mark, runs

offsets = st.integers(-2, 24)


@given(st.text(max_size=20), st.lists(st.tuples(offsets, offsets), max_size=5))
def test_runs_keep_the_text_and_give_each_character_its_marks(text, spans):
    marks = [Mark(start, end, f"m{n}") for n, (start, end) in enumerate(spans)]
    found = list(runs(text, marks))
    assert "".join(run.text for run in found) == text
    styles = [set(run.style.split()) for run in found for _ in run.text]
    inside = [mark for mark in marks if mark.start >= 0 and mark.end <= len(text)]
    assert styles == [{mark.style for mark in inside if mark.start <= at < mark.end} for at in range(len(text))]

"""Files of bare times and numbers: two exports of one series, or two series."""

import pytest

from hubbub.pipeline import batching


def hours(first, *values):
    return "time,value\n" + "".join(f"2026-03-01 {hour:02}:00,{value}\n" for hour, value in enumerate(values, first))


CASES = {
    "overlapping exports": ([hours(0, 1, 2, 3, 4), hours(2, 3, 4, 5)], 5),
    "exports that meet in one row": ([hours(0, 1, 2, 3), hours(2, 3, 4, 5)], 5),
    "one export inside another": ([hours(1, 2, 3), hours(0, 1, 2, 3, 4), hours(2, 3, 4, 5, 6)], 6),
    "series that agree at times": ([hours(0, 1, 2, 3, 4), hours(0, 1, 2, 9, 4)], 8),
    "series that stand still": ([hours(0, 0, 0, 0), hours(0, 0, 0, 0)], 6),
    "single readings": ([hours(0, 7), hours(0, 7), hours(0, 7, 8)], 4),
}


@pytest.mark.parametrize(("contents", "rows"), CASES.values(), ids=CASES)
def test_the_count_is_the_same_together_one_by_one_in_any_order_and_again(ws, tmp_path, contents, rows):
    for day, (order, together) in enumerate([(1, True), (1, False), (-1, True), (-1, False)], 1):
        files = [tmp_path / f"day{day}{name}.csv" for name in "abc"[: len(contents)]]
        for file, content in zip(files, contents[::order], strict=True):
            file.write_text(content.replace("03-01", f"03-0{day}"))
        calls = [files] if together else files
        assert sum(ws.ingest(paths).new for paths in calls) == rows
        assert sum(ws.ingest(paths).new for paths in calls) == 0


def test_a_long_overlap_counts_once_also_where_it_stands_still(ws, tmp_path, monkeypatch):
    values = [1, 2, 3, 4, 5, 5, 5, 5, 5, 5, 5, 5, 6, 7]
    (tmp_path / "old.csv").write_text(hours(0, *values[:12]))
    (tmp_path / "new.csv").write_text(hours(1, *values[1:]))
    monkeypatch.setattr(batching, "_ROWS", 3)
    assert [ws.ingest(tmp_path / name).new for name in ("old.csv", "new.csv")] == [12, 2]
